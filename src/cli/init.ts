import { existsSync, lstatSync, mkdirSync, statSync, writeFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import agentSkill from '../../skills/evalcase/SKILL.md?raw'
import { UsageError } from '../system/errors.js'
import { displayPath } from '../system/place.js'
import { printable, shellWord } from '../system/text.js'
import type { Command } from './command.js'
import { chooseSuite, type InitOptions } from './init/choose.js'
import { filesOf } from './init/files.js'
import { joinProject } from './init/project.js'
import { survey } from './init/survey.js'

const shown = (path: string): string => displayPath(process.cwd(), path)

/** What stands in the way of a new file: the path itself, or a file where one of its folders would be. */
function obstacleTo(file: string): string | undefined {
  let folder = dirname(file)
  while (!existsSync(folder)) folder = dirname(folder)
  if (!statSync(folder).isDirectory()) return folder
  return lstatSync(file, { throwIfNoEntry: false }) && file
}

function writeAllOrNone(files: Map<string, string>): void {
  const obstacles = new Set([...files.keys()].flatMap((file) => obstacleTo(file) ?? []))
  if (obstacles.size > 0) {
    throw new UsageError(
      `init overwrites nothing, and wrote nothing. Already there: ${[...obstacles].map(shown).join(', ')}. Name another folder: evalcase init FOLDER`,
    )
  }
  for (const [file, text] of files) {
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, text, { flag: 'wx' })
  }
}

/** Claude Code reads the first of these folders, and most other coding agents the second. */
function addAgentSkill(folder: string): void {
  const files = ['.claude', '.agents'].map((home) => resolve(folder, home, 'skills/evalcase/SKILL.md'))
  writeAllOrNone(new Map(files.map((file) => [file, agentSkill])))
  for (const file of files) console.log(printable(`wrote ${shown(file)}`))
}

export const init: Command = {
  usage: '[folder] [options]',
  summary: 'Write a first suite in evals/, for the skill, the function or the endpoint that the folder has.',
  options: {
    engine: {
      kind: 'text',
      value: 'NAME',
      help: 'the built-in engine that runs a SKILL.md (default: claude_code)',
    },
    model: { kind: 'text', value: 'NAME', help: "that engine's model" },
    module: {
      kind: 'text',
      value: 'FILE',
      help: 'the JavaScript, TypeScript or Python file that has your agent',
    },
    export: {
      kind: 'text',
      value: 'NAME',
      help: 'the name of that function (default: the default export, or main in Python)',
    },
    url: { kind: 'text', value: 'URL', help: "your agent's endpoint" },
    transport: { kind: 'text', value: 'NAME', help: 'write a stand-in agent: module, http or local' },
    language: { kind: 'text', value: 'NAME', help: "the stand-in's language: node or python" },
    agentSkill: {
      kind: 'flag',
      help: 'write only a skill that teaches your coding agent to write and mend cases',
    },
  },
  async run({ positionals, values }) {
    const [folder = '.', ...more] = positionals
    if (more.length > 0) throw new UsageError(`init takes one folder, but got ${positionals.join(', ')}`)
    if (values.agentSkill) return addAgentSkill(folder)
    const evalFile = resolve(folder, 'evals/eval.yaml')
    const found = survey(resolve(folder))
    const suite = await chooseSuite(evalFile, found, values as InitOptions)
    const files = filesOf(suite, evalFile, found.project)
    writeAllOrNone(files)
    const { done = [], advice = [] } = found.project ? joinProject(found.project) : {}
    const lines = [
      ...[...files.keys()].map((file) => `wrote ${shown(file)}`),
      ...done,
      '',
      ...advice,
      suite.next(shown(dirname(evalFile))),
      '',
      `To teach your coding agent to write cases: ${found.launcher}evalcase init --agent-skill`,
      '',
      'Run the suite, and add --watch to run it again at each save:',
      `  ${found.launcher}evalcase run ${shellWord(shown(evalFile))}`,
    ]
    console.log(printable(lines.join('\n')))
  },
}
