import { existsSync, lstatSync, mkdirSync, statSync, writeFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { isWithin } from '../system/confine.js'
import { UsageError } from '../system/errors.js'
import { displayPath } from '../system/place.js'
import { printable } from '../system/text.js'
import type { Arguments, Command } from './command.js'
import { LANGUAGES, starterFiles, TRANSPORTS } from './init/starter.js'

const shown = (path: string): string => displayPath(process.cwd(), path)

function choose<Name extends string>(
  { values }: Arguments,
  option: string,
  choices: Record<Name, unknown>,
  fallback: NoInfer<Name>,
): Name {
  const given = String(values[option] ?? fallback)
  if (Object.hasOwn(choices, given)) return given as Name
  throw new UsageError(`--${option} must be ${Object.keys(choices).join(' or ')}, but is "${given}"`)
}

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

function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`
}

export const init: Command = {
  usage: '[folder] [options]',
  summary: 'Write a suite and a small agent that passes it, in evals/ of the folder.',
  options: {
    transport: { kind: 'text', value: 'NAME', help: 'how the agent is called: local (default) or http' },
    language: { kind: 'text', value: 'NAME', help: 'what the agent is written in: node (default) or python' },
  },
  async run(args) {
    const [folder = '.', ...more] = args.positionals
    if (more.length > 0) throw new UsageError(`init takes one folder, but got ${args.positionals.join(', ')}`)
    const transport = choose(args, 'transport', TRANSPORTS, 'local')
    const language = choose(args, 'language', LANGUAGES, 'node')
    const evalFile = resolve(folder, 'evals/eval.yaml')
    const installed = [resolve(folder), process.cwd()]
      .filter((project) => isWithin(project, evalFile))
      .map((project) => resolve(project, 'node_modules/evalcase'))
      .find(existsSync)
    const files = starterFiles({ evalFile, transport, language, installed })
    writeAllOrNone(files)
    const lines = [
      ...[...files.keys()].map((file) => `wrote ${shown(file)}`),
      '',
      'Run the suite:',
      `  ${installed ? 'npx ' : ''}evalcase run ${shellWord(shown(evalFile))}`,
      `Then call your own agent from respond() in ${shown(resolve(evalFile, '..', LANGUAGES[language].file))}.`,
    ]
    console.log(printable(lines.join('\n')))
  },
}
