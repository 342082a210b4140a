// Loads what the agent starts with in one case: the files of its workspace, its variables and its settings.
import { readdirSync, statSync } from 'node:fs'
import { dirname, join, posix, resolve } from 'node:path'
import { staysInside } from '../../checks/fields.js'
import { secretsIn } from '../../system/credentials.js'
import { isFile } from '../../system/files.js'
import { quote } from '../../system/text.js'
import { addSecrets, type LoadContext } from '../context.js'
import { builtIn } from '../engine/names.js'
import type { EngineConfig } from '../engine/types.js'
import { checkBounds } from '../isolation/bounds.js'
import { evalsFolderOf, findPath, requirePath } from '../paths.js'
import type { CaseYaml, ClaudeCodeYaml, CopyYaml } from '../schema/case.js'
import { isEvalFileName } from '../select/names.js'
import { outputGlobs } from '../skills/load.js'
import { Value } from '../yaml/value.js'
import type { CaseContext } from './types.js'

const NEVER_COPIED = ['.git', '.evalcase', 'node_modules']

export interface Copy {
  path: string
  source: string
}

/** The copy itself for a file, and one for each file in a folder. Links to folders are not followed. */
export function filesToCopy({ path, source }: Copy): Copy[] {
  if (!statSync(source).isDirectory()) return [{ path, source }]
  return readdirSync(source, { withFileTypes: true })
    .filter(({ name }) => !NEVER_COPIED.includes(name) && !isEvalFileName(name))
    .filter((entry) => entry.isDirectory() || isFile(join(source, entry.name)))
    .flatMap(({ name }) => filesToCopy({ path: posix.join(path, name), source: join(source, name) }))
}

function loadCopies(context: LoadContext, copy: Value<CopyYaml>): NonNullable<CaseContext['copies']> {
  const { value, at } = copy
  const from = typeof value === 'string' ? (copy as Value<string>) : (copy as Value<typeof value>).get('from')
  const path = typeof value === 'string' ? value : value.to
  const found = findPath(context, from.value)
  if (!found || !statSync(found).isDirectory())
    return [{ path, source: requirePath(context, from, 'file').value, at }]
  const files = filesToCopy({ path, source: found }).filter(({ source }) => !context.suiteFiles.has(source))
  for (const { source } of files) checkBounds(context, source, from)
  return files.map((file) => ({ ...file, at }))
}

/** A missing script is an ERROR only when the case runs, as it is for `claude plugin eval`. */
function loadSetup(context: LoadContext, { value, at, field }: Value<string>): CaseContext['setup'] {
  const found = findPath(context, value)
  if (found) checkBounds(context, found, new Value(value, at, field))
  else context.diagnostics.warn(at, `there is no script ${value}, so the case will be an ERROR`)
  const script = found ?? resolve(context.skillRoot, value)
  // Nothing tells what a script reads, and the scripts of several cases often share their data.
  const root = evalsFolderOf(script) ?? dirname(script)
  const exclude = ['results', '**/graders', '**/{.git,node_modules}', ...outputGlobs(root, context.outputs)]
  return {
    script: { value: script, at },
    inputs: { root, include: ['**'], exclude, omit: context.suiteFiles },
  }
}

function loadVariables(
  context: LoadContext,
  env: Value<Record<string, string>>,
  engine?: EngineConfig,
): Record<string, string> {
  for (const [name, value] of Object.entries(env.value)) addSecrets(context, secretsIn(name, value))
  const isCommand =
    engine?.kind === 'custom'
      ? ['local', 'acp'].includes(engine.transport.kind)
      : engine && builtIn(engine.kind).cli
  if (engine && !isCommand && Object.keys(env.value).length > 0)
    context.diagnostics.error(
      env.keyAt,
      `${env.field} cannot be given to ${engine.name}, which is not started for each case`,
    )
  return env.value
}

/** Another engine does without Claude Code's limits and model, but not without what changes the task. */
function loadClaudeCode(
  { diagnostics }: LoadContext,
  settings: Value<ClaudeCodeYaml>,
  engine?: EngineConfig,
): ClaudeCodeYaml | undefined {
  if (!engine || engine.kind === 'claude_code') return settings.value
  for (const key of [settings.get('append_system_prompt'), settings.get('disallowed_tools')]) {
    if (key?.value.length)
      diagnostics.error(
        key.keyAt,
        `${key.field} cannot be given to ${engine.name}: only claude_code takes it`,
      )
  }
  return undefined
}

export function loadCaseContext(
  context: LoadContext,
  evalCase: Value<CaseYaml>,
  engine?: EngineConfig,
): CaseContext {
  const source = evalCase.get('context')
  const script = source?.get('setup_script')
  const [env, claudeCode] = [source?.get('env'), evalCase.get('claude_code')]
  const fixture = source?.get('repo_fixture')
  const git = source?.get('git')
  const diff = git?.get('apply_diff')
  const files = (source?.get('files')?.entries() ?? []).map(([path, { value, keyAt }]) => {
    if (!path || !staysInside(path)) {
      context.diagnostics.error(
        keyAt,
        `context.files: ${quote(path)} must be a relative path that stays inside the workspace`,
      )
    }
    return { path, content: value, at: keyAt }
  })
  return {
    fixture: fixture && requirePath(context, fixture, 'folder'),
    files,
    copies: source
      ?.get('copy_files')
      ?.items()
      .flatMap((copy) => loadCopies(context, copy)),
    setup: script && loadSetup(context, script),
    env: env && loadVariables(context, env, engine),
    claudeCode: claudeCode && loadClaudeCode(context, claudeCode, engine),
    git: git && {
      init: git.value.init ?? false,
      checkout: git.get('checkout')?.located(),
      diff: diff && requirePath(context, diff, 'file'),
      remotes: git.value.remotes ?? [],
      at: git.keyAt,
    },
  }
}
