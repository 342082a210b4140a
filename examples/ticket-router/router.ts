// Sends a support ticket to a team. A real one would ask a model; this one counts words, so that it needs no key.
import type { Agent } from 'evalcase'

const WORDS: Record<string, RegExp> = {
  fraud: /stolen|not me|never made|hacked|unknown|suspicious|recognise|someone/gi,
  billing: /invoice|charge|refund|price|receipt|payment|vat/gi,
  delivery: /parcel|deliver|courier|tracking|arrive|shipped/gi,
  account: /password|log in|email|username|account/gi,
}

const route: Agent = ({ prompt }) => {
  const counts = Object.entries(WORDS).map(([team, words]) => ({
    team,
    hits: prompt.match(words)?.length ?? 0,
  }))
  const best = counts.reduce((most, each) => (each.hits > most.hits ? each : most))
  const hits = counts.reduce((sum, each) => sum + each.hits, 0)
  return JSON.stringify(
    hits === 0 ? { team: 'unsure', confidence: 0 } : { team: best.team, confidence: best.hits / hits },
  )
}

export default route
