// The files of a new suite.
import { existsSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { findSkillRoot } from '../../suite/paths.js'
import { escapeGlob } from '../../system/globs.js'
import { relativePath } from '../../system/place.js'
import adds from './templates/adds.yaml?raw'
import declines from './templates/declines.yaml?raw'
import httpSuite from './templates/http.yaml?raw'
import httpNode from './templates/http-agent.mjs?raw'
import httpPython from './templates/http-agent.py?raw'
import localSuite from './templates/local.yaml?raw'
import localNode from './templates/local-agent.mjs?raw'
import localPython from './templates/local-agent.py?raw'

export const TRANSPORTS = { local: localSuite, http: httpSuite }

export const LANGUAGES = {
  node: {
    command: 'node',
    file: 'agent.mjs',
    sources: '*.{js,mjs,cjs,ts}',
    local: localNode,
    http: httpNode,
  },
  python: { command: 'python3', file: 'agent.py', sources: '*.py', local: localPython, http: httpPython },
}

const CASES = { 'adds.yaml': adds, 'declines.yaml': declines }

export interface Starter {
  /** Absolute. */
  evalFile: string
  transport: keyof typeof TRANSPORTS
  language: keyof typeof LANGUAGES
  /** The project's own copy of this package, if it has one. */
  installed: string | undefined
}

function schemaCopies(folder: string): [string, string][] {
  const shipped = join(dirname(createRequire(import.meta.url).resolve('evalcase/package.json')), 'schemas')
  return ['eval.schema.json', 'case.schema.json'].map((name) => [
    join(folder, name),
    readFileSync(join(shipped, name), 'utf8'),
  ])
}

function watchPatterns(evalFile: string, sources: string): string[] {
  return [sources, `${escapeGlob(relativePath(findSkillRoot(evalFile), dirname(evalFile)))}/${sources}`]
}

function casePatterns(evalFile: string, folder: string): string[] {
  const path = relativePath(findSkillRoot(evalFile), folder)
  // A glob would also take the cases that are already there, which were written for another agent.
  if (existsSync(folder)) return Object.keys(CASES).map((name) => `${path}/${name}`)
  return [`${escapeGlob(path)}/*.yaml`]
}

/** The text of each file, by its absolute path. */
export function starterFiles({ evalFile, transport, language, installed }: Starter): Map<string, string> {
  const evals = dirname(evalFile)
  const cases = join(evals, 'cases')
  // An installed package's schemas follow its upgrades. Any other project gets a copy that it can commit.
  const schemas = join(installed ?? evals, 'schemas')
  const withSchema = (file: string, kind: string, text: string): [string, string] => [
    file,
    `# yaml-language-server: $schema=${relativePath(dirname(file), schemas)}/${kind}.schema.json\n${text}`,
  ]
  const agent = LANGUAGES[language]
  const suite = TRANSPORTS[transport]
    .replace('__COMMAND__', agent.command)
    .replace('__AGENT__', agent.file)
    .replace('__WATCH__', () => JSON.stringify(watchPatterns(evalFile, agent.sources)))
    .replace('__CASES__', () => JSON.stringify(casePatterns(evalFile, cases)))
  return new Map([
    withSchema(evalFile, 'eval', suite),
    ...Object.entries(CASES).map(([name, text]) => withSchema(join(cases, name), 'case', text)),
    [join(evals, agent.file), agent[transport]],
    ...(installed ? [] : schemaCopies(schemas)),
  ])
}
