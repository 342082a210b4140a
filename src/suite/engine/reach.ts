// What an engine reaches beyond its workspace: its program, a model's API, its key, skills in the user's home, MCP servers.
import { existsSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { renderKnown } from '../template/parse.js'
import { DEFAULT_BASE_URLS } from './connection.js'
import { BUILT_IN_ENGINES, builtIn, type CliFacts, exactVersion, SHARED_SKILL_DIR } from './names.js'
import type { EngineConfig } from './types.js'

function cliOf(engine: EngineConfig): CliFacts | undefined {
  return engine.kind === 'custom' ? undefined : builtIn(engine.kind).cli
}

/** Whether the engine is a bare model behind an API, with no tools and no workspace. */
export function isModelApi(engine: EngineConfig | undefined): boolean {
  return engine !== undefined && engine.kind !== 'custom' && !cliOf(engine)
}

export interface Program {
  command: string
  /** What `npm install` takes to get it, where that is known. */
  npmPackage?: string
}

/** The CLI that a built-in engine starts. */
export function programOf(engine: EngineConfig, skillRoot: string): Program | undefined {
  const cli = cliOf(engine)
  if (!cli || engine.kind === 'custom') return undefined
  const { command: named, edition } = engine.kwargs
  if (named && named !== cli.command)
    return { command: named.includes('/') ? resolve(skillRoot, named) : named }
  if (engine.kind === 'qodercli' && edition?.toLowerCase() === 'cn') return { command: 'qodercn' }
  const version = exactVersion(engine.version)
  return { command: cli.command, npmPackage: version ? `${cli.npmPackage}@${version}` : cli.npmPackage }
}

/** The URLs of the model API that the engine's commands call, as far as the suite or the vendor says. */
export function modelEndpoints(engine: EngineConfig): string[] {
  if (isModelApi(engine)) return []
  const { baseUrl, provider } = engine.connection
  const vendor = engine.kind === 'custom' ? undefined : builtIn(engine.kind).vendor
  const url = baseUrl ?? DEFAULT_BASE_URLS.get((vendor ?? provider ?? '').toLowerCase())
  return url && URL.canParse(url) ? [url] : []
}

/** The variables that hold the engine's own key, besides the one that it is handed. */
export function ownVariables(engine: EngineConfig): string[] {
  return cliOf(engine)?.keyVariables ?? []
}

/** The folders, from the user's home, in which the engine finds skills that the suite did not install. */
function homeSkillDirs(engine: EngineConfig): string[] {
  if (engine.kind !== 'custom') return cliOf(engine)?.homeSkillDirs ?? []
  if (engine.transport.kind !== 'acp') return []
  // An ACP agent may be one of the CLIs that evalcase knows, or an adapter that is named after one.
  const { command, args, skillsFolder } = engine.transport
  const words = [command, ...args].flatMap((template) => basename(renderKnown(template) ?? '').split(/\W/))
  const known = Object.values(BUILT_IN_ENGINES).flatMap((each) =>
    'cli' in each && words.includes(each.cli.command) ? each.cli.homeSkillDirs : [],
  )
  return [...new Set([SHARED_SKILL_DIR, skillsFolder, ...known])]
}

/** The folders of `home` in which the engine would find another copy of one of the skills. */
export function skillsOfSameName(engine: EngineConfig, skills: { name: string }[], home: string): string[] {
  return homeSkillDirs(engine)
    .flatMap((folder) => skills.map(({ name }) => join(home, folder, name)))
    .filter((folder) => existsSync(folder))
}

export function takesMcpServers(engine: EngineConfig): boolean {
  return engine.kind === 'custom' ? engine.transport.kind === 'acp' : Boolean(cliOf(engine))
}

/** Whether the suite says where its agent's answer lists what was looked up. */
export function mapsRetrieved(engine: EngineConfig): boolean {
  return (
    engine.kind === 'custom' &&
    engine.transport.kind === 'http' &&
    Boolean(engine.transport.response?.retrieved)
  )
}
