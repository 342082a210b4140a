// What the agent changed. A private git repository holds the workspace's earlier state, so its own is not touched.
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { devNull } from 'node:os'
import { join, posix, relative, resolve } from 'node:path'
import { defaultFiles } from '../../engine/custom/local.js'
import { Renderer } from '../../engine/custom/variables.js'
import type { Case } from '../../suite/case/types.js'
import { modesOf } from '../../suite/grading/modes.js'
import { LIMITS } from '../../system/limits.js'
import { decode } from '../../system/text.js'
import type { Attempt } from '../../workspace/attempt.js'
import { runStep } from '../../workspace/commands.js'

export interface Changes {
  diff: string
  /** The files that were added or changed, as paths in the workspace. */
  paths: string[]
}

interface Snapshot {
  gitDir: string
  tree: string
  changes?: Promise<Changes>
}

/** What tools write in bulk, which would bury the agent's own work. */
const UNTRACKED = new Set(['.git', 'node_modules', '__pycache__', '.venv'])

/** These outrank the workspace's .gitattributes, with which an agent could hide a file's content. */
const ATTRIBUTES = '* !diff -text -filter -ident !working-tree-encoding\n'

const snapshots = new WeakMap<Attempt, Snapshot>()

/** The files through which a local engine is called, which are not the agent's work. */
function callFiles({ suite: { engine }, workspace, caseId, variant }: Attempt): string[] {
  if (engine.kind !== 'custom' || engine.transport.kind !== 'local') return []
  const defaults = defaultFiles(workspace)
  const render = new Renderer(engine, { ...defaults, workspace, case_id: caseId, variant })
  const { inputFile, outputFile } = engine.transport
  return [
    (inputFile && render.text(inputFile)) || defaults.input_file,
    (outputFile && render.text(outputFile)) || defaults.output_file,
  ].map((file) => relative(workspace, resolve(workspace, file)))
}

function listFiles(workspace: string, folder = ''): string[] {
  if (!existsSync(join(workspace, folder))) return []
  return readdirSync(join(workspace, folder), { withFileTypes: true }).flatMap((entry) => {
    const path = posix.join(folder, entry.name)
    if (UNTRACKED.has(entry.name)) return []
    if (entry.isDirectory()) return listFiles(workspace, path)
    return entry.isFile() || entry.isSymbolicLink() ? [path] : []
  })
}

async function git(
  attempt: Attempt,
  gitDir: string,
  args: string[],
  signal: AbortSignal,
  stdin?: string,
): Promise<string> {
  const env = {
    PATH: attempt.env.PATH ?? '',
    GIT_CONFIG_GLOBAL: devNull,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_DIR: gitDir,
    GIT_WORK_TREE: attempt.workspace,
  }
  const settings = ['-c', 'core.quotePath=false', '-c', 'core.bigFileThreshold=8m']
  const step = {
    command: 'git',
    args: [...settings, ...args],
    env,
    stdin,
    maxStdoutBytes: LIMITS.resultBytes,
  }
  return decode((await runStep(attempt, { ...step, name: "git, for the judge's diff," }, signal)).stdout)
}

/** Files are listed by hand because `git add` would obey .gitignore and stop at a nested repository. */
async function writeTree(attempt: Attempt, gitDir: string, signal: AbortSignal): Promise<string> {
  const ours = callFiles(attempt)
  const paths = listFiles(attempt.workspace).filter((path) => !ours.includes(path))
  const list = paths.map((path) => `${path}\0`).join('')
  await git(attempt, gitDir, ['update-index', '--add', '--remove', '-z', '--stdin'], signal, list)
  const tree = await git(attempt, gitDir, ['write-tree'], signal)
  rmSync(join(gitDir, 'index'), { force: true })
  return tree.trim()
}

/** Call it when the workspace is prepared and the agent has not started. It does nothing unless a judge needs it. */
export async function snapshotForJudges(
  attempt: Attempt,
  { judges }: Case,
  signal: AbortSignal,
): Promise<void> {
  const modes = judges.flatMap((judge) => (judge.type === 'agent_judge' ? [modesOf(judge.context)] : []))
  if (modes.every((mode) => mode.workspace_diff === 'omit' && mode.generated_files === 'omit')) return
  const gitDir = attempt.privateFolder()
  await git(attempt, gitDir, ['init', '--quiet', '--template='], signal)
  mkdirSync(join(gitDir, 'info'), { recursive: true })
  writeFileSync(join(gitDir, 'info', 'attributes'), ATTRIBUTES)
  snapshots.set(attempt, { gitDir, tree: await writeTree(attempt, gitDir, signal) })
}

async function compare(attempt: Attempt, { gitDir, tree }: Snapshot, signal: AbortSignal): Promise<Changes> {
  const trees = [tree, await writeTree(attempt, gitDir, signal)]
  const [diff, names] = await Promise.all([
    git(attempt, gitDir, ['diff-tree', '-p', '-M', ...trees], signal),
    git(attempt, gitDir, ['diff-tree', '-r', '-z', '--name-only', '--diff-filter=d', ...trees], signal),
  ])
  return { diff, paths: names.split('\0').filter(Boolean) }
}

/** The first call settles the answer, so what a judge script writes later is not taken for the agent's. */
export async function changesOf(attempt: Attempt, signal: AbortSignal): Promise<Changes | undefined> {
  const snapshot = snapshots.get(attempt)
  if (!snapshot) return undefined
  snapshot.changes ??= compare(attempt, snapshot, signal)
  return snapshot.changes
}
