// The newest run of each suite in a folder, and the suites that should have one and do not.
import { readdirSync, statSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { StoredFileError } from '../store/stored-file.js'
import { type Expected, leftNoResults, namedId, readExpected } from './expected.js'
import { identify, isIteration, type Listed, newestIterations } from './iterations.js'

export function newestOf(suites: Listed[]): Listed | undefined {
  const time = ({ start_time }: Listed): number => Date.parse(start_time) || 0
  return suites.toSorted((a, b) => time(b) - time(a))[0]
}

/** Leaves out a suite's earlier names, and the cells that its matrix no longer has. */
function current(ofOneFile: Listed[]): Listed[] {
  const newest = newestOf(ofOneFile)
  // A cell that does not list its matrix cannot rule out the others.
  const cells =
    newest?.label === undefined ? [] : (newest.labels ?? ofOneFile.flatMap(({ label }) => label ?? []))
  const labels = new Set([...cells, newest?.label])
  return [...labels].flatMap((label) => newestOf(ofOneFile.filter((each) => each.label === label)) ?? [])
}

/** An eval file's stored suites, with a problem in place of each that its last run should have left and did not. */
function heldTo({ suites, refused, since, time, run_id }: Expected, stored: Listed[]): Listed[] {
  const absent = (problem: string, keys = suites): Listed[] =>
    keys.map((key) => ({ ...key, problem, run_id, start_time: since ?? time }))
  if (refused !== undefined && stored.every(({ start_time }) => start_time < time))
    return absent(`it could not run: ${refused}`)
  const isOfThatRun = (each: Listed): boolean =>
    each.start_time >= (since ?? '') || (!!run_id && each.run_id === run_id)
  const awaited = refused === undefined ? suites : []
  const missing = awaited.filter(
    (key) => !stored.some((each) => namedId(each) === namedId(key) && isOfThatRun(each)),
  )
  // A resumed iteration keeps the id of the run that began it, and a suite that never began gets a new one.
  const wasResumed = (each: Listed): boolean =>
    since === undefined && each.start_time <= time && awaited.some((key) => namedId(key) === namedId(each))
  const others = current(stored)
    .filter(({ label }) => !missing.some((key) => key.label === label))
    .map((each) => (wasResumed(each) ? { ...each, run_id } : each))
  return [...others, ...absent(leftNoResults(since ?? time), missing)]
}

function applyExpected(stored: Listed[], records: (Expected | StoredFileError)[]): Listed[] {
  const unclaimed = new Set(stored)
  const ids = new Map(stored.map((each) => [each, namedId(each)]))
  const claimed = records.flatMap((expected): Listed[] => {
    if (expected instanceof StoredFileError)
      return [
        {
          skill_name: 'unknown suite',
          eval_file: '',
          project: '',
          start_time: '',
          problem: expected.message,
        },
      ]
    const known = new Set(expected.known.map(namedId))
    const own = [...unclaimed].filter((each) => known.has(String(ids.get(each))))
    for (const each of own) unclaimed.delete(each)
    return expected.deleted ? [] : heldTo(expected, own)
  })
  return [...claimed, ...unclaimed]
}

function inSubfolder(folder: string): Listed[] {
  if (!isIteration(folder)) return newestIterations(folder)
  return [
    identify(folder) ?? { skill_name: basename(folder), eval_file: '', project: '', start_time: '', folder },
  ]
}

export interface Listing {
  suites: Listed[]
  /** It has folders of suites, and is not only one suite's folder. */
  isOutputFolder: boolean
}

export function listSuites(folder: string): Listing {
  const own = newestIterations(folder)
  const below = readdirSync(folder)
    .filter((name) => !/^\.|^iteration-\d+$/.test(name))
    .map((name) => join(folder, name))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isDirectory())
    .flatMap(inSubfolder)
  const records = readExpected(folder)
  if (below.length > 0 || records.length > 0 || own.length === 0)
    return {
      suites: applyExpected([...own, ...below], records),
      isOutputFolder: below.length > 0 || own.length === 0,
    }
  // The records of a suite's folder are in the output folder above it, with those of other suites.
  const ids = new Set(own.map(namedId))
  const above = readExpected(dirname(resolve(folder))).flatMap((each) => {
    if (each instanceof StoredFileError || !each.known.some((key) => ids.has(namedId(key)))) return []
    const suites = each.suites.filter((key) => each.refused !== undefined || ids.has(namedId(key)))
    return { ...each, suites, deleted: false }
  })
  return { suites: applyExpected(own, above), isOutputFolder: false }
}
