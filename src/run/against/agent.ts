// The baseline of --against: the suite's agent as it was at a git ref, or the reason why it cannot be had.

import { existsSync } from 'node:fs'
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path'
import { shellCommand } from '../../environment/programs.js'
import type { LoadRequest } from '../../suite/context.js'
import { agentDependencies, agentModuleOf } from '../../suite/depends/dependencies.js'
import { pathsNamedIn, textOf } from '../../suite/depends/named-files.js'
import { commandsOf, pathsInCommands } from '../../suite/depends/named-paths.js'
import { whyNoPast } from '../../suite/engine/custom/abilities.js'
import { loadSuites } from '../../suite/load.js'
import { type Against, isBroken, type Suite } from '../../suite/types.js'
import { getOrInsert } from '../../system/collections.js'
import { isWithin } from '../../system/confine.js'
import { startDeadline, within } from '../../system/deadline.js'
import { asExecutionError, ExecutionError, messageOf } from '../../system/errors.js'
import { foldersUpFrom, isFile, realPath } from '../../system/files.js'
import { Masker } from '../../system/mask.js'
import { formatProblem, relativePath } from '../../system/place.js'
import { findProgram, isPath } from '../../system/process-lookup.js'
import { exitCodeOf, ProcessScope } from '../../system/processes.js'
import { escapeRegex } from '../../system/regex.js'
import { decode, oneLine, shorten } from '../../system/text.js'
import { withoutRepository } from '../../workspace/git.js'
import type { RunPlan } from '../plan.js'
import { Checkout, findRevision, formerPath, NoBaseline, type Revision } from './checkout.js'
import { changedLockfile, UntrackedFiles } from './untracked.js'

const SETUP_LIMIT = { seconds: 1800, key: 'the limit of benchmark.setup' }
const INSTALLS_PACKAGES = /\b(npm|pnpm|bun|yarn) +(ci|i|install)\b/
const RUNS_SCRIPTS = /\b(npm|pnpm|yarn|bun|make)\b/

export interface AgentAtRef {
  /** The suite as it was loaded from the checkout. Only its agent is used. */
  suite: Suite
  checkout: Checkout
}

interface Prepared {
  checkout: Checkout
  untracked: UntrackedFiles
}

/** The suites of a run share a checkout, unless they set it up in different ways. */
const prepared = new Map<string, Promise<Prepared>>()

/** The user's variables, with every path into their repository leading into the checkout. */
function variablesIn(
  checkout: Checkout,
  env: Record<string, string>,
  roots: string[],
): Record<string, string> {
  // A Python package that is installed from the repository would be today's.
  const packages = [...new Set(roots.map((root) => checkout.pathOf(root)))]
    .filter((root) => ['pyproject.toml', 'setup.py'].some((name) => existsSync(join(root, name))))
    .map((root) => (existsSync(join(root, 'src')) ? join(root, 'src') : root))
  const { HOME, ...others } = env
  const moved = checkout.redirect(others)
  const PYTHONPATH = [...packages, moved.PYTHONPATH].filter(Boolean).join(delimiter)
  return { ...moved, ...(HOME && { HOME }), ...(PYTHONPATH && { PYTHONPATH }) }
}

async function runSetup(checkout: Checkout, suite: Suite, text: string, cancel: AbortSignal): Promise<void> {
  const root = checkout.pathOf(suite.projectRoot)
  const cwd = root !== suite.projectRoot && existsSync(root) ? root : checkout.folder
  const env = { ...withoutRepository(variablesIn(checkout, suite.hostEnv, [])), PWD: cwd }
  const command = { ...shellCommand({ ...suite, env, isolation: undefined }, text), cwd, env }
  const scope = new ProcessScope()
  try {
    await within(startDeadline(SETUP_LIMIT), cancel, async (signal) => {
      const exit = await scope.run(command, signal)
      const code = exitCodeOf(command, exit, signal)
      const output = new Masker(suite.secrets).text(decode(exit.stderr).trim() || decode(exit.stdout))
      if (code !== 0) throw new Error(`exit code ${code}: ${shorten(oneLine(output), 300, 'end')}`)
    })
  } catch (error) {
    cancel.throwIfAborted()
    throw new NoBaseline(`benchmark.setup failed there (${messageOf(error)})`)
  } finally {
    await scope.close()
  }
}

async function prepare(
  revision: Revision,
  { suite, scratch, request }: RunPlan,
  cancel: AbortSignal,
): Promise<Prepared> {
  const setup = suite.against?.setup
  const isTrusted = !suite.isolation?.imposed
  const checkout = await Checkout.create(revision, scratch, isTrusted)
  const untracked = new UntrackedFiles(checkout, request.outputs)
  await untracked.copyIgnored(isTrusted && !setup)
  if (setup) {
    if (!INSTALLS_PACKAGES.test(setup)) await untracked.copyPackages()
    await runSetup(checkout, suite, setup, cancel)
  }
  untracked.linkInstalled()
  return { checkout, untracked }
}

/** The files that start the agent, and those that their text names. */
function entryFiles(suite: Suite): string[] {
  const { engine, skillRoot, skills } = suite
  const named = pathsInCommands(suite, engine).files
  const scripts = RUNS_SCRIPTS.test(JSON.stringify(commandsOf(engine))) ? ['package.json', 'Makefile'] : []
  const texts = [
    ...named,
    ...scripts.map((name) => join(skillRoot, name)),
    ...skills.map(({ files }) => join(files.root, 'SKILL.md')),
  ]
  const mentioned = texts.flatMap((file) => pathsNamedIn(file, []))
  return [...agentDependencies(suite).files, ...named, ...mentioned]
}

function requireNoSetup(suite: Suite, { checkout, untracked }: Prepared): void {
  const shown = (file: string): string => relativePath(suite.projectRoot, file)
  const built = entryFiles(suite).find(
    (file) => untracked.isBuilt(file) && isFile(file) && !existsSync(checkout.pathOf(file)),
  )
  if (built)
    throw new NoBaseline(
      `the agent needs ${shown(built)}, which is built and not in git. Add benchmark.setup, such as "npm run build"`,
    )
  const code = [...agentDependencies(suite).files, ...pathsInCommands(suite, suite.engine).files]
  // A skill on a built-in engine runs none of the project's packages.
  const folders = suite.engine.kind === 'custom' ? [suite.skillRoot, ...code.map(dirname)] : code.map(dirname)
  const lockfile = changedLockfile(checkout, folders)
  if (lockfile)
    throw new NoBaseline(
      `${shown(lockfile)} has changed, so today's packages are not the ones it had. Add benchmark.setup, such as "npm ci"`,
    )
}

async function loadAt(checkout: Checkout, file: string, today: Suite, request: LoadRequest): Promise<Suite> {
  const { options, outputs } = request
  const engineConfig = options.engineConfig && checkout.pathOf(options.engineConfig)
  const suites = await loadSuites(checkout.pathOf(file), {
    ...request,
    projectRoot: checkout.pathOf(request.projectRoot),
    env: variablesIn(checkout, request.env, [request.projectRoot, today.skillRoot]),
    outputs: [...outputs, ...outputs.map((path) => checkout.pathOf(path))],
    options: {
      ...options,
      strict: false,
      against: today.against?.value,
      engineConfig: engineConfig && existsSync(engineConfig) ? engineConfig : options.engineConfig,
    },
  })
  const suite = suites.find(({ label }) => label === today.label)
  if (!suite)
    throw new NoBaseline(today.label ? 'this label of the matrix is new' : 'the suite had a matrix there')
  if (!isBroken(suite)) return suite
  const [error] = suite.errors.map((problem) => formatProblem(suite.projectRoot, problem))
  throw new NoBaseline(`the suite does not load there (${new Masker(suite.secrets).text(String(error))})`)
}

/** Today's checks run in the baseline's environment too, so it must reach their scripts and hide their answers. */
function isolationOf({ isolation: today }: Suite, { isolation: then }: Suite): Suite['isolation'] {
  if (today && !then) throw new NoBaseline('it had no isolated environment, and is not run without one')
  if (!today || !then) return then
  return {
    ...then,
    bounds: { ...then.bounds, roots: [...then.bounds.roots, ...today.bounds.roots] },
    checks: [...then.checks, ...today.checks],
    results: [...then.results, ...today.results],
    programs: [...then.programs, ...today.programs],
    scripts: today.scripts,
  }
}

/** Vite has traced only today's imports, which are the best guess at the files to compare. */
function importsOf(today: Suite, then: Suite, checkout: Checkout): Suite['imports'] {
  const [entry, formerEntry] = [agentModuleOf(today), agentModuleOf(then)]
  const files = today.imports?.byEntry.get(entry ?? '')?.map((file) => checkout.pathOf(file))
  if (!formerEntry || !files || !today.imports) return undefined
  return {
    ...today.imports,
    tracedAt: Date.now(),
    byEntry: new Map([[formerEntry, [formerEntry, ...files.filter(existsSync)]]]),
  }
}

/** Whether the manifests in a folder say that it builds a program of this name. */
function buildsProgram(folder: string, name: string): boolean {
  const exact = escapeRegex(name)
  const declares = (manifest: string, line: string): boolean =>
    new RegExp(line, 'm').test(textOf(join(folder, manifest)))
  return (
    declares('Cargo.toml', `^name *= *"${exact}"`) ||
    declares('go.mod', `^module (.*/)?${exact}\\s*$`) ||
    declares('package.json', `"bin"\\s*:\\s*\\{[^}]*"${exact}"\\s*:`) ||
    isFile(join(folder, 'cmd', name, 'main.go'))
  )
}

/** A link into the user's repository, as `npm link` makes, would run today's code. So would an installed copy. */
function redirectPrograms({ engine, env, skillRoot }: Suite, checkout: Checkout): void {
  const folders = foldersUpFrom(skillRoot).filter((folder) => isWithin(checkout.folder, folder))
  for (const { command } of commandsOf(engine)) {
    const [name, ...rest] = command.parts
    if (typeof name !== 'string' || rest.length > 0 || (isPath(name) && !isAbsolute(name))) continue
    const program = findProgram(name, env)
    const real = program && realPath(program)
    if (real && checkout.pathOf(real) !== real) command.parts = [checkout.pathOf(real)]
    else if (
      real &&
      !isWithin(checkout.folder, real) &&
      folders.some((each) => buildsProgram(each, basename(name)))
    )
      throw new NoBaseline(
        `${name} is an installed copy of this repository's program, so both sides would run the same one. Build it with benchmark.setup, and name it by a path such as ./bin/${basename(name)}`,
      )
  }
}

async function loadAgent(
  { value: ref, at, setup }: Against,
  plan: RunPlan,
  cancel: AbortSignal,
): Promise<AgentAtRef> {
  const { suite: today, scratch, request } = plan
  const revision = await findRevision(dirname(today.file), ref).catch((error: unknown) => {
    const message = `the agent cannot be read as it is at ${ref}: ${messageOf(error)}`
    throw new ExecutionError(message, { kind: 'permanent', at })
  })
  const requirePast = ({ engine }: Suite): void => {
    const why = whyNoPast(engine)
    if (why) throw new NoBaseline(why)
  }
  requirePast(today)
  const file = await formerPath(revision, today.file)
  if (!file) throw new NoBaseline('the suite is new. Mark a case that is expected to fail with known_failure')
  if (setup && today.isolation?.imposed)
    throw new NoBaseline('benchmark.setup would run on this machine, which --environment forbids')
  const key = JSON.stringify([scratch, revision, setup])
  const ready = await getOrInsert(prepared, key, () => prepare(revision, plan, cancel))
  if (!setup) requireNoSetup(today, ready)
  const { checkout } = ready
  const loaded = await loadAt(checkout, file, today, request)
  const { engine, declaredEnv, setupSteps } = loaded
  const moved = { ...loaded, ...checkout.redirect({ engine, declaredEnv, setupSteps }) }
  const suite = { ...moved, env: { ...moved.env, ...moved.declaredEnv } }
  requirePast(suite)
  redirectPrograms(suite, checkout)
  return {
    checkout,
    suite: { ...suite, isolation: isolationOf(today, suite), imports: importsOf(today, suite, checkout) },
  }
}

/** Gives the reason for an agent that cannot be run as it was. Throws for a ref that git does not know. */
export function agentAt(against: Against, plan: RunPlan, cancel: AbortSignal): Promise<AgentAtRef | string> {
  return loadAgent(against, plan, cancel).catch((error: unknown) => {
    if (error instanceof NoBaseline) return error.message
    cancel.throwIfAborted()
    throw asExecutionError(error, { kind: 'permanent', at: against.at })
  })
}
