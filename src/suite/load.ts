// Loads an eval file as the suites that will run. Nothing is started here.
import { basename, dirname, join } from 'node:path'
import { isMap } from 'yaml'
import { secretsOf } from '../system/credentials.js'
import { messageOf } from '../system/errors.js'
import { oneLine } from '../system/text.js'
import { loadSuiteBody, type SuiteBody } from './body.js'
import { addSecrets, type LoadContext, type LoadRequest } from './context.js'
import { Diagnostics } from './diagnostics.js'
import { fillEnvironment, readDotEnv } from './dotenv.js'
import { holdsImportedCases, labelOf, settingsFor } from './imported.js'
import { trustedPart } from './isolation/variables.js'
import { type Cell, cellsOf, refuseOverrides } from './matrix.js'
import { findSkillRoot, skillName } from './paths.js'
import { isManifest, rootOf } from './plugin/layout.js'
import { type EngineYaml, engineFileSchema } from './schema/engine.js'
import { suiteSchema } from './schema/suite.js'
import { isImportedByName, isOwnEvalFile } from './select/names.js'
import type { Skill } from './skills/types.js'
import type { BrokenSuite, Suite, SuiteIdentity } from './types.js'
import { openYaml, readYamlText, startOfFile, type YamlDocument } from './yaml/document.js'
import { readYaml } from './yaml/reader.js'
import type { Value } from './yaml/value.js'

function createContext(evalFile: string, request: LoadRequest, isImported = false): LoadContext {
  const skillRoot = isManifest(evalFile) ? rootOf(evalFile) : findSkillRoot(evalFile)
  const diagnostics = new Diagnostics(request.options.strict)
  const dotEnvs = [skillRoot, request.projectRoot].map((folder) => {
    try {
      return readDotEnv(folder)
    } catch (error) {
      diagnostics.warn(startOfFile(join(folder, '.env')), `the file is not read: ${messageOf(error)}`)
      return {}
    }
  })
  const context: LoadContext = {
    ...request,
    env: dotEnvs.map((each) => trustedPart(request.options, each)).reduce(fillEnvironment, request.env),
    evalFile,
    isImported,
    skillRoot,
    diagnostics,
    secrets: new Set(),
    suiteFiles: new Set(isManifest(evalFile) ? [] : [evalFile]),
    dataFiles: new Set(),
  }
  addSecrets(context, [request.options.apiKey, ...[request.env, ...dotEnvs].flatMap(secretsOf)])
  return context
}

const OWN_KEYS = ['schema_version', 'engine', 'cases', '<<']

/** Another tool's file may use YAML that a suite cannot, such as tags or several documents. Then its text decides. */
function belongsToAnotherTool(file: string, document: YamlDocument | undefined): boolean {
  const root = document?.root
  if (root) return !isMap(root) || !OWN_KEYS.some((key) => root.has(key))
  const text = readYamlText(file, new Diagnostics()) ?? ''
  return /^\w+:/m.test(text) && !new RegExp(`^\\W*(${OWN_KEYS.join('|')})\\W`, 'm').test(text)
}

/** One judge grades all cells of a matrix, so it gets the engine as it is before a cell changes it, if that is complete. */
function sharedEngine(document: YamlDocument): Value<EngineYaml> | undefined {
  const engine = readYaml(engineFileSchema, { document }, new Diagnostics())?.get('engine')
  return engine?.value.name && !engine.damaged ? engine : undefined
}

/** A skill may have several files of evals, and they may lie far from it. Each is named after the skill and itself. */
function defaultName({ evalFile, isImported, skillRoot }: LoadContext, skills: Skill[] = []): string {
  const isUsual = basename(evalFile) === 'evals.json' && basename(dirname(evalFile)) === 'evals'
  if (isUsual || !isImported) return skillName(skillRoot)
  const label = labelOf(evalFile)
  const skill = skills.length === 1 ? skills[0]?.name : undefined
  if (skill === undefined || label.startsWith(skill) || isManifest(evalFile)) return label
  return basename(evalFile) === 'evals.json' ? skill : `${skill} ${label}`
}

async function loadOne(
  context: LoadContext,
  written: YamlDocument | undefined,
  cell?: Cell,
): Promise<Suite | BrokenSuite> {
  const { diagnostics, skillRoot, projectRoot } = context
  const document = cell?.document ?? written
  const source = document && readYaml(suiteSchema, { document }, diagnostics)
  if (cell) refuseOverrides(context, cell)
  else if (context.options.engineConfig && source?.get('matrix'))
    diagnostics.warn(
      source.get('matrix')?.keyAt,
      '--engine-config replaces the engine, so the matrix is not run',
    )
  const body: Partial<SuiteBody> = source
    ? await loadSuiteBody(context, source, cell && written && sharedEngine(written))
    : {}
  const name = oneLine(source?.value.name ?? '') || defaultName(context, body.skills)
  const identity: SuiteIdentity = {
    name: cell ? `${name} [${cell.label}]` : name,
    label: cell?.label,
    labels: cell?.labels,
    file: context.evalFile,
    isImported: context.isImported,
    skillRoot,
    projectRoot,
    suiteFiles: context.suiteFiles,
    warnings: Diagnostics.ordered(diagnostics.warnings),
    secrets: [...context.secrets],
  }
  if (diagnostics.errors.length === 0) return { ...identity, ...(body as SuiteBody) }
  return { ...identity, errors: Diagnostics.ordered(diagnostics.errors), cases: body.cases ?? [] }
}

/** Gives the file's suite, or one for each cell of its matrix. A file that was `found`, not named, may be another tool's and give none. */
export async function loadSuites(
  file: string,
  request: LoadRequest,
  { found = false } = {},
): Promise<(Suite | BrokenSuite)[]> {
  const mayBeImported = !isOwnEvalFile(file) || !found || Boolean(request.options.auto)
  const isImported = mayBeImported && ((!found && isImportedByName(file)) || holdsImportedCases(file, found))
  if (found && !isImported && !isOwnEvalFile(file)) return []
  const context = createContext(file, request, isImported)
  if (isImported) return [await loadOne(context, settingsFor(context))]
  const document = openYaml(file, context.diagnostics)
  if (found && belongsToAnotherTool(file, document)) return []
  const cells =
    document && !request.options.engineConfig && context.diagnostics.errors.length === 0
      ? cellsOf(document)
      : []
  if (cells.length === 0) return [await loadOne(context, document)]
  const suites: (Suite | BrokenSuite)[] = []
  for (const cell of cells) suites.push(await loadOne(createContext(file, request), document, cell))
  return suites
}
