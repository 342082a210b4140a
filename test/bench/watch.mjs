import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { median, start } from './measure.mjs'
import { caseYaml, evalProject, VITEST, writeFiles } from './work.mjs'

/** Seconds from saving a new prompt in one case of a suite to its verdict on the terminal. */
export async function saveToVerdict(cwd, cases, saves) {
  evalProject(cwd, { suites: 1, cases, atOnce: 8 })
  const { child, output } = start([...VITEST, '--watch'], cwd)
  async function printed(pattern, from) {
    const giveUpAt = performance.now() + 60_000
    while (!pattern.test(output().slice(from))) {
      if (performance.now() > giveUpAt) throw new Error(`watch mode never printed ${pattern}:\n${output()}`)
      await sleep(5)
    }
  }
  try {
    await printed(/Waiting for file changes/, 0)
    const seconds = []
    for (let save = 0; save < saves; save++) {
      await sleep(700)
      const [from, savedAt] = [output().length, performance.now()]
      writeFiles(cwd, { 'skill-0/evals/cases/case-7.yaml': caseYaml(7, `edit ${save}`) })
      await printed(new RegExp(`Tests +${cases} passed`), from)
      seconds.push((performance.now() - savedAt) / 1000)
    }
    return median(seconds)
  } finally {
    child.kill()
    await once(child, 'close')
  }
}
