// Narrows the evals that the filters found: to what changed, then to this shard, then by earlier results.
import { resolve } from 'node:path'
import type { TestSpecification, Vitest } from 'vitest/node'
import { narrowByHistory } from '../../../run/resume.js'
import { affectedCases, isNearSuite, mayBeAgents } from '../../../suite/depends/affected.js'
import { isBroken } from '../../../suite/types.js'
import { messageOf } from '../../../system/errors.js'
import { changedFiles } from '../../../system/git-queries.js'
import { relativePath } from '../../../system/place.js'
import { nameSome } from '../../../system/text.js'
import type { Entry } from '../eval-project.js'
import { takeShard } from '../shards/deal.js'

function keepCases(entry: Entry, keep: (id: string) => boolean): Entry[] {
  const cases = entry.module.cases.filter(({ id }) => keep(id))
  return cases.length > 0 ? [{ ...entry, module: { ...entry.module, cases } }] : []
}

/** What is broken may be so because a file that it needs was deleted, so any change near it selects it. */
async function toChanged(entry: Entry, changed: string[]): Promise<Entry[]> {
  const { suite } = entry.module
  const affected = await affectedCases(suite, entry.evals.options, changed)
  const near = changed.some((file) => isNearSuite(suite, file))
  if (isBroken(suite)) return near || affected.size > 0 ? [entry] : []
  if (changed.some(mayBeAgents(suite))) return [entry]
  const broken = new Set(suite.cases.filter(isBroken).map(({ id }) => id))
  return keepCases(entry, (id) => affected.has(id) || (near && broken.has(id)))
}

/** Vitest's own list is empty when git fails, and lacks a renamed file's old name and names that git quotes. */
async function changedFilesOf({ config }: Vitest): Promise<string[] | undefined> {
  const { changed, related, root, experimental } = config
  const provider = experimental.vcsProvider ?? 'git'
  // `--since-last-run` knows only the files that tests imported, so it cannot rule out any case.
  if (changed && provider === 'mtime') return undefined
  if (!changed || provider !== 'git') return related?.map((file) => resolve(file))
  return changedFiles(root, changed === true ? undefined : changed)
}

function whyNone(changed: string[], { config }: Vitest): string {
  const files = [...new Set(changed)].map((file) => relativePath(config.root, file))
  if (files.length > 0) return `none depends on what changed: ${nameSome(files, 3)}`
  return config.changed === true
    ? 'no file has an uncommitted change. To count commits too, give a ref, as in --changed=main'
    : `no file has changed since this branch left ${config.changed}`
}

function obstructed(entry: Entry, obstacle: string): Entry {
  return { ...entry, module: { ...entry.module, obstacle } }
}

function toHistory(entry: Entry): Entry[] {
  const { evals, module } = entry
  const { suite } = module
  if (isBroken(suite)) return [entry]
  try {
    const { project, options } = evals
    const asked = module.cases.map(({ id }) => id)
    const history = narrowByHistory(
      { suite, project: project.name, output: evals.output(suite.file), options },
      asked,
    )
    if (history?.notice) evals.catalog.notices.add(history.notice)
    return history ? keepCases(entry, (id) => history.ids.has(id)) : [entry]
  } catch (error) {
    return [obstructed(entry, messageOf(error))]
  }
}

async function select(vitest: Vitest, all: Entry[]): Promise<Entry[]> {
  const { shard } = vitest.config
  let changed: string[] | undefined
  try {
    changed = await changedFilesOf(vitest)
  } catch (error) {
    return all.slice(0, 1).map((entry) => obstructed(entry, `--changed: ${messageOf(error)}`))
  }
  const selected: Entry[] = []
  for (const entry of all) selected.push(...(changed ? await toChanged(entry, changed) : [entry]))
  if (changed && selected.length === 0)
    all[0]?.evals.catalog.notices.add(`no case runs, since ${whyNone(changed, vitest)}`)
  return (shard ? await takeShard(selected, shard) : selected).flatMap(toHistory)
}

export async function narrow(vitest: Vitest, found: Entry[]): Promise<TestSpecification[]> {
  const { config } = vitest
  const sortKey = ({ evals, module }: Entry): string => `${evals.project.name}\0${module.id}`
  const entries = await select(
    vitest,
    found.toSorted((a, b) => (sortKey(a) < sortKey(b) ? -1 : 1)),
  )
  // There were evals, so a run that is left with none has not mistaken its filters.
  if (config.shard || entries.length === 0) config.passWithNoTests = true
  return entries.map(({ evals, module, specification }) => {
    evals.modules.set(module.id, module)
    return module.id === specification.moduleId ? specification : evals.project.createSpecification(module.id)
  })
}
