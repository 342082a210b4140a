// Later runs against a reference run: of one suite, or of all the suites of an output folder.

import { exactTest } from '../exact/exact-test.js'
import { averagesOf } from '../figures.js'
import { keyOf, namedId } from '../repository/expected.js'
import { byEvalFile } from '../repository/repository.js'
import type { Source, StoredSuite } from '../repository/source.js'
import { countCases, rowsById } from '../samples.js'
import { FORMAT_VERSION } from '../store/attempt-record.js'
import type { ResultFile } from '../store/result-file.js'
import { suiteId } from '../store/run-folder.js'
import { contrastOf, type LabelledRun, type Pairing, pairRuns } from './contrast.js'
import { declineIn } from './decline.js'
import { gatesOf, obstacleIn, unloadedIn } from './gates.js'
import { strataOf, suiteName } from './sample.js'
import type { Comparison, Contrast, GateResult, Gates, Overall, RunOverview } from './types.js'

export interface LabelledSource extends Source {
  label: string
}

function overviewOf(label: string, file: string, runs: (ResultFile | undefined)[]): RunOverview {
  const own = runs.flatMap((run) => [...rowsById(run?.rows ?? []).values()])
  return {
    label,
    file,
    start_time:
      runs
        .map((run) => run?.header.start_time ?? '')
        .sort()
        .at(-1) ?? '',
    complete: runs.every((run) => run?.header.complete),
    mixed: runs.some((run) => run?.header.mixed),
    counts: countCases(own),
    replayed: own.filter(({ replayed }) => replayed).length,
    measures: averagesOf(own),
  }
}

function judge(
  pairings: Pairing[],
  obstacles: (string | undefined)[],
  gates: Gates,
): [Contrast[], GateResult[]] {
  const samples = pairings.map(({ sample }) => sample)
  const decline = declineIn(samples)
  const contrasts = pairings.map((pairing) => contrastOf(pairing, decline))
  const apart = pairings.every(({ pairs }) => pairs.length === 0)
    ? 'the runs have no case in common'
    : undefined
  return [
    contrasts,
    gatesOf({ samples, decline, obstacle: obstacles.find(Boolean) ?? apart }, contrasts, gates),
  ]
}

const allPassed = ({ gates }: { gates: GateResult[] }): boolean => gates.every(({ passed }) => passed)

export function compareRuns(
  reference: LabelledRun,
  candidates: LabelledRun[],
  gates: Gates = {},
): Comparison {
  const comparisons = candidates.map((candidate) => {
    const { label, header, rows } = candidate
    const pairing = pairRuns(keyOf({ ...header, project: '' }), reference, candidate)
    const obstacles = [
      obstacleIn(reference.label, reference.header),
      obstacleIn(label, header),
      unloadedIn(label, rows),
    ]
    const [[contrast], results] = judge([pairing], obstacles, gates)
    return { ...(contrast as Contrast), gates: results }
  })
  return {
    format_version: FORMAT_VERSION,
    runs: [reference, ...candidates].map((run) => overviewOf(run.label, run.file, [run])),
    comparisons,
    passed: comparisons.every(allPassed),
  }
}

/** The closest likeness first. A Vitest project has no name under `evalcase run`, and skill-up records no eval file. */
const LIKENESSES: ((suite: StoredSuite) => string)[] = [
  namedId,
  (suite) => suite.eval_file && suiteId(suite),
  (suite) => suite.eval_file && suiteId({ ...suite, project: '' }),
  ({ skill_name }) => skill_name,
]

/** Maps a later suite to the reference's. A likeness counts only where one suite on each side has it. */
function matchSuites(reference: StoredSuite[], later: StoredSuite[]): Map<StoredSuite, StoredSuite> {
  const matches = new Map<StoredSuite, StoredSuite>()
  for (const likeness of LIKENESSES) {
    const taken = new Set([...matches].flat())
    const unique = (suites: StoredSuite[]): Map<string, StoredSuite | undefined> => {
      const found = new Map<string, StoredSuite | undefined>()
      for (const suite of suites.filter((each) => !taken.has(each)))
        found.set(likeness(suite), found.has(likeness(suite)) ? undefined : suite)
      return found
    }
    const earlier = unique(reference)
    for (const [key, after] of unique(later)) {
      const before = key ? earlier.get(key) : undefined
      const areDifferent = before?.eval_file && after?.eval_file && before.eval_file !== after.eval_file
      if (before && after && !areDifferent) matches.set(after, before)
    }
  }
  return matches
}

function overallOf(
  reference: LabelledSource,
  candidate: LabelledSource,
  gates: Gates,
): [Contrast[], Overall] {
  const later = candidate.suites.toSorted(byEvalFile)
  const matches = matchSuites(reference.suites, later)
  const matched = new Set(matches.values())
  const pairings = later.flatMap((suite) => {
    const [before, after] = [matches.get(suite)?.stored, suite.stored]
    return before && after
      ? [pairRuns(keyOf(suite), { ...before, label: reference.label }, { ...after, label: candidate.label })]
      : []
  })
  const problems = [reference, candidate].flatMap(({ label, suites }) =>
    suites.flatMap(({ problem, ...suite }) =>
      problem === undefined ? [] : { suite: keyOf(suite), run: label, problem },
    ),
  )
  const nameOf = (suite: StoredSuite, { label }: LabelledSource): string => `${suiteName(suite)} in ${label}`
  const obstacles = [
    ...problems.map(({ suite, run }) => `${suiteName(suite)} has no whole results in ${run}`),
    ...[...matched].map((suite) => suite.stored && obstacleIn(nameOf(suite, reference), suite.stored.header)),
    ...later.map((suite) => suite.stored && obstacleIn(nameOf(suite, candidate), suite.stored.header)),
    ...later.map((suite) => unloadedIn(nameOf(suite, candidate), suite.stored?.rows ?? [])),
  ]
  const [contrasts, results] = judge(pairings, obstacles, gates)
  const overall = {
    reference: reference.label,
    candidate: candidate.label,
    exact_test: exactTest(strataOf(pairings.map(({ sample }) => sample))),
    added: later.filter((suite) => !matches.has(suite)).map(keyOf),
    removed: reference.suites
      .filter((suite) => !matched.has(suite))
      .map(keyOf)
      .sort(byEvalFile),
    problems,
    gates: results,
  }
  return [contrasts, overall]
}

export function compareSources(
  reference: LabelledSource,
  candidates: LabelledSource[],
  gates: Gates = {},
): Comparison {
  const sources = [reference, ...candidates]
  const [first, ...later] = sources.flatMap(({ single, label }) => (single ? [{ ...single, label }] : []))
  if (first && later.length === candidates.length) return compareRuns(first, later, gates)
  const results = candidates.map((candidate) => overallOf(reference, candidate, gates))
  const overall = results.map(([, each]) => each)
  return {
    format_version: FORMAT_VERSION,
    runs: sources.map(({ label, path, suites }) =>
      overviewOf(
        label,
        path,
        suites.map(({ stored }) => stored),
      ),
    ),
    comparisons: results.flatMap(([contrasts]) => contrasts),
    overall,
    passed: overall.every((each) => each.problems.length === 0 && allPassed(each)),
  }
}
