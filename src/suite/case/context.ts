// A case's `context`: what the workspace holds when the agent starts.
import { readdirSync, statSync } from 'node:fs'
import { join, posix } from 'node:path'
import { staysInside } from '../../checks/fields.js'
import { quote } from '../../system/text.js'
import type { LoadContext } from '../context.js'
import { checkBounds } from '../isolation/bounds.js'
import { findPath, requirePath } from '../paths.js'
import type { ContextYaml, CopyYaml } from '../schema/case.js'
import { isEvalFileName } from '../select/discovery.js'
import type { Value } from '../yaml/value.js'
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
    .filter(
      (entry) =>
        entry.isDirectory() || statSync(join(source, entry.name), { throwIfNoEntry: false })?.isFile(),
    )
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

export function loadCaseContext(context: LoadContext, source: Value<ContextYaml> | undefined): CaseContext {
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
    git: git && {
      init: git.value.init ?? false,
      checkout: git.get('checkout')?.located(),
      diff: diff && requirePath(context, diff, 'file'),
      remotes: git.value.remotes ?? [],
      at: git.keyAt,
    },
  }
}
