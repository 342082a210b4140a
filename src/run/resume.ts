// Takes up the attempts of a run that was cut short.
import { existsSync, mkdirSync, readdirSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import type { AttemptRecord } from '../results/store/attempt-record.js'
import { type Manifest, type PlannedCase, RUN_FILES } from '../results/store/run-folder.js'
import type { Case } from '../suite/case/types.js'
import { isBroken, type Suite } from '../suite/types.js'
import { NameClaims } from '../system/names.js'
import type { Fingerprints } from './fingerprint.js'
import { Redactor } from './redact.js'

/** The plan that a run began with, and after it the cases of today's plan that it lacks. */
export function withAddedCases(begun: Manifest, today: Manifest): Manifest {
  const known = new Set(begun.cases.map(({ id }) => id))
  const added = today.cases.filter(({ id }) => !known.has(id))
  if (added.length === 0) return begun
  const folders = new NameClaims([...RUN_FILES, ...begun.cases.map(({ folder }) => folder)])
  const cases = [
    ...begun.cases,
    ...added.map((planned) => ({ ...planned, folder: folders.claim(planned.id) })),
  ]
  return { ...begun, cases, suite_cases: Math.max(cases.length, today.suite_cases ?? 0) }
}

/** What decides a resumed run is today's: the gate, if there is one, and which cases are required or known to fail. */
export function withTodaysGate(begun: Manifest, suite: Suite): Manifest {
  const redactor = new Redactor(suite)
  const today = new Map(suite.cases.map((each) => [each.id, each]))
  const cases = begun.cases.map((planned): PlannedCase => {
    const now = today.get(planned.id)
    if (now && isBroken(now)) return { ...planned, broken: true }
    if (!now || now.skip) return planned
    return { ...planned, known_failure: redactor.text(now.knownFailure), required: now.required || undefined }
  })
  return { ...begun, gate: suite.gate ? { min_pass_rate: suite.gate.minPassRate } : begun.gate, cases }
}

/** Moves what a killed attempt left into `interrupted-N`, out of the way of the one that replaces it. */
export function setAsideInterrupted(folder: string): void {
  const names = existsSync(folder) ? readdirSync(folder) : []
  const left = names.filter((name) => !/^(trial|interrupted)-\d+$/.test(name))
  if (left.length === 0) return
  let number = 1
  while (names.includes(`interrupted-${number}`)) number++
  const aside = join(folder, `interrupted-${number}`)
  mkdirSync(aside)
  for (const name of left) renameSync(join(folder, name), join(aside, name))
}

/** Whether a stored verdict is about an agent, a case or checks that have been edited since. */
export async function isOutdated(
  fingerprints: Fingerprints,
  evalCase: Case,
  { fingerprint, checks_fingerprint, variant }: AttemptRecord,
): Promise<boolean> {
  if (!fingerprint) return false
  const now = await Promise.all([fingerprints.of(evalCase, variant), fingerprints.ofChecks(evalCase)]).catch(
    () => [],
  )
  return now[0] !== fingerprint || now[1] !== checks_fingerprint
}
