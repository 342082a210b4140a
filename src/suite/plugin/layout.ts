// Where a Claude Code plugin keeps its manifest, its skills and the cases of `claude plugin eval`.
import { existsSync, readFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { isWithin } from '../../system/confine.js'
import { isFile } from '../../system/files.js'
import { findFiles } from '../../system/globs.js'
import { isObject, type JsonObject, parseJsonOrUndefined } from '../../system/json.js'
import { decode } from '../../system/text.js'
import { skillsIn } from '../evals-json/skills.js'
import { ancestorsOf, evalsFolderOf, hasSkill } from '../paths.js'

/** Any of these makes a folder a plugin. */
const MANIFESTS = ['.claude-plugin/plugin.json', 'plugin.json', 'SKILL.md']
const CASE_FILES = ['prompt.md', 'case.yaml']
const NO_CASES_INSIDE = ['node_modules', '.git', '.evalcase', 'results', 'mocks', 'iteration-[0-9]*']

export interface Plugin {
  root: string
  name: string
  /** The folders of its skills. */
  skills: string[]
  /** The names of the MCP servers that it declares. */
  servers: string[]
  evalsFolder: string
}

function textOf(file: string): string {
  return isFile(file) ? decode(readFileSync(file)) : ''
}

function readObject(file: string): JsonObject {
  const data = parseJsonOrUndefined(textOf(file))
  return isObject(data) ? (data as JsonObject) : {}
}

export function manifestOf(folder: string): string | undefined {
  return MANIFESTS.map((name) => join(folder, name)).find(existsSync)
}

export function isManifest(file: string): boolean {
  return ['plugin.json', 'SKILL.md'].includes(basename(file))
}

export function rootOf(manifest: string): string {
  const folder = dirname(manifest)
  return basename(folder) === '.claude-plugin' ? dirname(folder) : folder
}

export function readPlugin(root: string): Plugin {
  const { name, skills, mcpServers, experimental } = readObject(manifestOf(root) ?? root)
  const listed = [skills].flat().filter((path) => typeof path === 'string')
  const homes = [...listed, 'skills'].map((path) => resolve(root, path))
  const folders = homes.flatMap((home) => (hasSkill(home) ? [home] : skillsIn(home)))
  const servers = ['.mcp.json', mcpServers]
    .flat()
    .map((each) => (typeof each === 'string' ? readObject(resolve(root, each)) : each))
    .flatMap((each) => (isObject(each) ? Object.keys(each.mcpServers ?? each) : []))
  const evals = isObject(experimental) ? experimental.evals : undefined
  return {
    root,
    name: typeof name === 'string' ? name : basename(root),
    skills: folders.length === 0 && hasSkill(root) ? [root] : [...new Set(folders)],
    servers,
    evalsFolder: resolve(root, typeof evals === 'string' ? evals : 'evals'),
  }
}

/** The plugin that a case is about unless it names others. */
export function pluginAround(caseFile: string): string | undefined {
  return ancestorsOf(dirname(dirname(caseFile))).find(manifestOf)
}

/** The folder that holds the case and its neighbours, and the mocks that they share. */
export function evalsFolderAround(caseFile: string): string {
  const root = pluginAround(caseFile)
  const own = root && readPlugin(root).evalsFolder
  return own && isWithin(own, caseFile) ? own : (evalsFolderOf(caseFile) ?? dirname(dirname(caseFile)))
}

/** A case has one or both of its files. This is the one that stands for it. */
export function mainFileOf(caseFile: string): string {
  return CASE_FILES.map((name) => join(dirname(caseFile), name)).find(existsSync) ?? caseFile
}

/** Other tools, and evalcase itself, have files of these names too. A program may write case.yaml as JSON. */
export function isPluginCase(file: string): boolean {
  if (!CASE_FILES.includes(basename(file))) return false
  const folder = dirname(file)
  const yaml = textOf(join(folder, 'case.yaml'))
  const hasGraders = existsSync(join(folder, 'graders')) && !/^input:/m.test(yaml)
  return hasGraders || /(^|")(schema_version"?: *['"]?1\.\d|execution"?:)/m.test(yaml)
}

/** The main files of the cases among these files. What lies inside a case is that case's data. */
export function casesAmong(files: string[]): string[] {
  const folders = new Set(files.filter(isPluginCase).map(dirname))
  const outermost = files.filter(
    (file) => !ancestorsOf(dirname(dirname(file))).some((each) => folders.has(each)),
  )
  return [...new Set(outermost.map(mainFileOf))]
}

/** The cases that lie in a plugin. In its eval folder, one that lacks graders counts too, so that it is reported. */
export async function casesIn({ root, evalsFolder }: Plugin): Promise<string[]> {
  const exclude = NO_CASES_INSIDE.map((name) => `**/${name}`)
  const found = await findFiles(
    { root, include: CASE_FILES.map((name) => `**/${name}`), exclude },
    { followLinks: false },
  )
  const isOwnCase = (file: string): boolean => /^input:/m.test(textOf(file))
  return casesAmong(found.map((path) => join(root, path))).filter(
    (file) =>
      pluginAround(file) === root &&
      (isPluginCase(file) || (isWithin(evalsFolder, file) && !isOwnCase(file))),
  )
}
