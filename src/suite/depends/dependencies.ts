// The one definition of what a case depends on, for fingerprints, watch mode and --changed.
import type { FileSet } from '../../system/globs.js'
import type { BrokenCase, Case } from '../case/types.js'
import { isBroken, type Suite } from '../types.js'

/** What running or editing an agent leaves beside it. */
const BY_PRODUCTS = [
  '**/__pycache__',
  '**/*.pyc',
  '**/.DS_Store',
  '**/*~',
  '**/.*.sw?',
  '**/.#*',
  '**/.pytest_cache',
]

const withoutByProducts = (set: FileSet): FileSet => ({ ...set, exclude: [...set.exclude, ...BY_PRODUCTS] })

export interface Dependencies {
  sets: FileSet[]
  files: string[]
}

/** What every case's agent is made of. */
export function suiteDependencies({ skills, agentFiles }: Suite): FileSet[] {
  return [...skills.map(({ files }) => files), ...agentFiles].map(withoutByProducts)
}

/** What one case puts before the agent. A change here or in the suite's makes a recording stale. */
export function caseDependencies({ context: { fixture, git, copies = [] }, mcpServers }: Case): Dependencies {
  return {
    sets: fixture ? [withoutByProducts({ root: fixture.value, include: ['**'], exclude: [] })] : [],
    files: [
      git?.diff?.value,
      ...copies.map(({ source }) => source),
      ...mcpServers.map((server) => server.config_ref),
    ].filter((file) => file !== undefined),
  }
}

/** What only grades a case. A change here runs the case again, but its recording still counts. */
export function gradingDependencies(loaded: Case | BrokenCase): Dependencies {
  if (isBroken(loaded)) return { sets: [], files: [loaded.at.file] }
  const models = loaded.judges.filter((judge) => judge.type === 'agent_judge')
  return {
    sets: models.flatMap(({ skills }) => skills.map(({ files }) => withoutByProducts(files))),
    files: [
      loaded.at.file,
      ...loaded.expect.flatMap(({ name, args }) => (name === 'golden_file' ? [args as string] : [])),
      ...loaded.judges.flatMap((judge) => (judge.type === 'script' ? [judge.script.value] : [])),
      ...models.flatMap(({ context }) => (context.attachments ?? []).map(({ path }) => path)),
    ],
  }
}
