// Holds a project's suites, and selects their cases by paths and names.
import { existsSync, statSync } from 'node:fs'
import { dirname, isAbsolute, resolve } from 'node:path'
import { getOrInsert } from '../../system/collections.js'
import { isWithin } from '../../system/confine.js'
import { messageOf } from '../../system/errors.js'
import { nameMatcher } from '../../system/globs.js'
import { relativePath } from '../../system/place.js'
import { count, shortHash } from '../../system/text.js'
import type { CaseIdentity } from '../case/types.js'
import type { LoadRequest } from '../context.js'
import { type BrokenSuite, isBroken, type Suite } from '../types.js'
import {
  type Discovered,
  discover,
  evalFilesAbove,
  PLUGIN_CASE_FILE,
  pluginSuitesOf,
  SUITE_FILE,
} from './discovery.js'
import { isOwnEvalFile } from './names.js'

export interface Selection {
  suite: Suite | BrokenSuite
  /** The paths or parts of paths that narrow it to some case files. It is undefined for the whole suite. */
  caseFilters?: string[]
}

/** Such a filter is meant for Vitest's own tests, so no suite is loaded for it. */
const TEST_FILE = /\.[cm]?[jt]sx?$/

function fixturesOf({ cases }: Suite | BrokenSuite): string[] {
  return [...new Set(cases.flatMap((each) => (isBroken(each) ? [] : (each.context.fixture?.value ?? []))))]
}

async function holdsEvals(file: string): Promise<boolean> {
  return (await import('../imported.js')).holdsImportedCases(file)
}

/** Nothing is said of a file that is plainly other data. */
async function whySkipped(file: string, shown: string): Promise<string | undefined> {
  if (/(evals?|triggers?|criteria)\.(jsonl?|ya?ml|csv)$/.test(file))
    return 'it has no entries with a prompt and something to check'
  const mayBeEvals = /(^|\/)evals?\//.test(shown) && (await holdsEvals(file))
  return mayBeEvals ? 'no skill was found for it. Add skill_name to it, or name it to run it' : undefined
}

/** What `--auto` found does not run again where an eval.yaml names it, or has the case that `import` made of it. */
function withoutCasesOf(
  written: (Suite | BrokenSuite)[],
  found: Suite | BrokenSuite,
): (Suite | BrokenSuite)[] {
  const isRead = (file: string): boolean => written.some(({ suiteFiles }) => suiteFiles.has(file))
  if (isRead(found.file)) return []
  const taskOf = (each: Suite['cases'][number]): string =>
    JSON.stringify([each.id, isBroken(each) ? each.at : each.turns.map(({ text }) => text)])
  const neighbours = written.filter(({ skillRoot }) => skillRoot === found.skillRoot)
  const taken = new Set(neighbours.flatMap(({ cases }) => cases.map(taskOf)))
  const cases = found.cases.filter((each) => !isRead(each.at.file) && !taken.has(taskOf(each)))
  if (cases.length === found.cases.length) return [found]
  return cases.length > 0 ? [{ ...found, cases }] : []
}

export class Catalog {
  /** What the user should know about files that were passed over. */
  readonly notices = new Set<string>()
  readonly #loaded = new Map<string, Promise<(Suite | BrokenSuite)[]>>()
  readonly #named = new Set<string>()
  #discovered: Promise<Discovered> | undefined

  constructor(readonly request: LoadRequest) {}

  /** Forgets what was read from these files. If one of them could be an eval file, the project is searched again. */
  refresh(files: string[]): void {
    for (const file of files) this.#loaded.delete(file)
    if (files.some((file) => SUITE_FILE.test(file))) this.#discovered = undefined
  }

  /** Whether runs write this file. If the output folder holds the whole project, only its iterations count. */
  isOutput(file: string): boolean {
    const { outputs, projectRoot } = this.request
    const folders = relativePath(projectRoot, file).split('/')
    const isStored = folders.some((name) => /^iteration-\d+$/.test(name))
    return (
      folders.includes('.evalcase') ||
      outputs.some((path) => isWithin(path, file) && (isStored || !isWithin(path, projectRoot)))
    )
  }

  /** One suite for each cell of a matrix, and none for another tool's file. */
  load(file: string): Promise<(Suite | BrokenSuite)[]> {
    return getOrInsert(this.#loaded, file, () => this.#read(file))
  }

  async #read(file: string): Promise<(Suite | BrokenSuite)[]> {
    const { projectRoot } = this.request
    // Imported here so that a project with no suite never pays for the YAML parser.
    const { loadSuites } = await import('../load.js')
    return loadSuites(file, this.request, { found: !this.#named.has(file) }).catch((error: unknown) => [
      {
        name: relativePath(projectRoot, file),
        file,
        skillRoot: dirname(file),
        projectRoot,
        suiteFiles: new Set([file]),
        warnings: [],
        secrets: [],
        cases: [],
        errors: [{ message: messageOf(error) }],
      },
    ])
  }

  async #discover(folder?: string): Promise<Discovered> {
    this.#discovered ??= discover(this.request)
    const discovered = await (folder ? discover(this.request, folder) : this.#discovered)
    for (const file of discovered.included) this.#named.add(file)
    return discovered
  }

  #shown(file: string): string {
    return relativePath(this.request.projectRoot, file)
  }

  /** Tells a user who has no suite about the files that `--auto` would run. */
  async #suggestAuto({ needingAuto }: Discovered): Promise<void> {
    if (needingAuto.length === 0) return
    const { holdsImportedCases } = await import('../imported.js')
    const example = needingAuto.find((file) => holdsImportedCases(file, true))
    if (example)
      this.notices.add(`add --auto to run evals in other tools' formats, such as ${this.#shown(example)}`)
  }

  #noteLeftOut({ leftOut }: Discovered): void {
    if (leftOut.length === 0) return
    const example = this.#shown(leftOut[0] as string)
    this.notices.add(
      `${count(leftOut.length, 'eval file')} under dot-folders left out, such as ${example}: name one to run it`,
    )
  }

  async #loadFound(files: string[]): Promise<(Suite | BrokenSuite)[]> {
    const suites: (Suite | BrokenSuite)[] = []
    const skipped: string[] = []
    for (const file of files) {
      const loaded = await this.load(file)
      suites.push(...loaded)
      if (loaded.some((suite) => !isBroken(suite) && suite.cases.length === 0))
        this.notices.add(`${this.#shown(file)} has no cases`)
      if (loaded.length === 0 && isOwnEvalFile(file))
        this.notices.add(`${this.#shown(file)} is skipped: it has no schema_version, engine or cases`)
      else if (loaded.length === 0) skipped.push(file)
    }
    for (const file of skipped.filter((each) => !suites.some(({ suiteFiles }) => suiteFiles.has(each)))) {
      const why = await whySkipped(file, this.#shown(file))
      if (why) this.notices.add(`${this.#shown(file)} is skipped: ${why}`)
    }
    const fixtures = suites.flatMap((owner) =>
      fixturesOf(owner).filter((folder) => !isWithin(folder, owner.file)),
    )
    const isFixture = (file: string): boolean => fixtures.some((folder) => isWithin(folder, file))
    const written = suites.filter(({ isImported }) => !isImported)
    return suites.flatMap((suite) => {
      if (this.#named.has(suite.file)) return suite
      if (isFixture(suite.file)) return []
      return suite.isImported ? withoutCasesOf(written, suite) : suite
    })
  }

  #matchesCase({ at, row }: CaseIdentity, filter: string): boolean {
    return [at, row?.at ?? at].some(({ file }) =>
      isAbsolute(filter) ? isWithin(filter, file) : this.#matchesPath(file, filter),
    )
  }

  #matchesPath(file: string, filter: string): boolean {
    return this.#shown(file).toLowerCase().includes(filter.toLowerCase())
  }

  async #selectCases(filter: string, candidates: string[]): Promise<Selection[]> {
    const suites = await this.#loadFound([...new Set(candidates)])
    return suites
      .filter(({ cases }) => cases.some((each) => this.#matchesCase(each, filter)))
      .map((suite) => ({ suite, caseFilters: [filter] }))
  }

  async #selectWhole(files: string[]): Promise<Selection[]> {
    return (await this.#loadFound(files)).map((suite) => ({ suite }))
  }

  async #selectNamed(file: string): Promise<Selection[]> {
    if (!this.#named.has(file)) this.#loaded.delete(file)
    this.#named.add(file)
    return this.#selectWhole([file])
  }

  async #selectOne(filter: string): Promise<Selection[]> {
    const path =
      [resolve(filter), resolve(this.request.projectRoot, filter)].find(existsSync) ?? resolve(filter)
    const stats = statSync(path, { throwIfNoEntry: false })
    if (stats?.isFile() && isOwnEvalFile(path)) return this.#selectNamed(path)
    if (!stats?.isDirectory() && TEST_FILE.test(filter)) return []
    const [plugin] = stats?.isFile() && PLUGIN_CASE_FILE.test(path) ? await pluginSuitesOf([path]) : []
    if (plugin) return this.#selectCases(dirname(path), [...evalFilesAbove(path), plugin])
    const { files } = await this.#discover()
    if (!stats) {
      const whole = files.filter((file) => this.#matchesPath(file, filter))
      return whole.length > 0 ? this.#selectWhole(whole) : this.#selectCases(filter, files)
    }
    const inFolder = stats.isDirectory() ? await this.#discover(path) : undefined
    if (inFolder) this.#noteLeftOut(inFolder)
    if (inFolder?.files.length) {
      // What --auto finds in a folder of cases may be the data of the suite above it.
      const around = [
        ...inFolder.partlyInside,
        ...(inFolder.files.some(isOwnEvalFile) ? [] : evalFilesAbove(path)),
      ]
      const suites = await this.#loadFound([...inFolder.files, ...around])
      return suites.flatMap((suite): Selection | [] => {
        if (!around.includes(suite.file)) return { suite }
        return suite.cases.some((each) => this.#matchesCase(each, path)) ? { suite, caseFilters: [path] } : []
      })
    }
    const owners = [
      ...files.filter((file) => file !== path),
      ...evalFilesAbove(path),
      ...(inFolder?.partlyInside ?? []),
    ]
    const cases = await this.#selectCases(path, owners)
    if (cases.length > 0) return cases
    if (inFolder) await this.#suggestAuto(inFolder)
    return !inFolder && (/\.(ya?ml|jsonl?)$/.test(path) || files.includes(path) || (await holdsEvals(path)))
      ? this.#selectNamed(path)
      : []
  }

  /** A filter is an eval file, a case file, a folder of either, or, as in Vitest, a part of such a path. */
  async select(filters: string[]): Promise<Selection[]> {
    if (filters.length === 0) {
      const discovered = await this.#discover()
      this.#noteLeftOut(discovered)
      const selections = await this.#selectWhole(discovered.files)
      if (selections.length === 0) await this.#suggestAuto(discovered)
      return selections
    }
    const selections = new Map<string, Selection>()
    for (const filter of filters) {
      for (const { suite, caseFilters } of await this.#selectOne(filter)) {
        const key = JSON.stringify([suite.file, suite.label])
        const earlier = selections.has(key) ? selections.get(key)?.caseFilters : []
        selections.set(key, {
          suite,
          caseFilters: earlier && caseFilters && [...earlier, ...caseFilters],
        })
      }
    }
    return [...selections.values()]
  }

  /** The cases that a selection's paths and the name options leave. */
  casesOf({ suite, caseFilters }: Selection): Suite['cases'] {
    const { includeCaseName = [], excludeCaseName = [] } = this.request.options
    const [included, excluded] = [nameMatcher(includeCaseName), nameMatcher(excludeCaseName)]
    const named = suite.cases
      .filter(({ id }) => (includeCaseName.length === 0 || included(id)) && !excluded(id))
      .filter((each) => caseFilters?.some((filter) => this.#matchesCase(each, filter)) ?? true)
    return this.#sampleOf(named, suite.name)
  }

  /** A case's rank comes from its id and the seed alone, so an added case or another order changes no other's chance. */
  #sampleOf(cases: Suite['cases'], suiteName: string): Suite['cases'] {
    const { sample, seed = '1' } = this.request.options
    const candidates = cases.filter((each) => isBroken(each) || !each.skip)
    if (!sample || candidates.length <= sample) return cases
    const ranked = candidates
      .map((each) => ({ each, rank: shortHash(`${seed} ${each.id}`) }))
      .sort((a, b) => (a.rank < b.rank ? -1 : 1))
    const chosen = new Set(ranked.slice(0, sample).map(({ each }) => each))
    this.notices.add(
      `${suiteName}: --sample takes ${sample} of ${count(candidates.length, 'case')}, by --seed ${seed}`,
    )
    return cases.filter((each) => chosen.has(each))
  }
}
