#!/usr/bin/env node
import { createRequire } from 'node:module'
import { messageOf, UsageError } from '../system/errors.js'
import { nearest } from '../system/spelling.js'
import { printable } from '../system/text.js'
import { type Command, helpOf, parseArguments } from './command.js'

/** Loaded on demand, so that `run` does not pay for the others. */
const COMMANDS: Record<string, () => Promise<Command>> = {
  run: async () => (await import('./run.js')).run,
  validate: async () => (await import('./validate.js')).validate,
  'list-cases': async () => (await import('./list-cases.js')).listCases,
  init: async () => (await import('./init.js')).init,
  import: async () => (await import('./import.js')).importEvals,
  report: async () => (await import('./report.js')).report,
  calibrate: async () => (await import('./calibrate.js')).calibrate,
  compare: async () => (await import('./compare.js')).compare,
}

async function overview(): Promise<string> {
  const rows = await Promise.all(
    Object.entries(COMMANDS).map(async ([name, load]) => `  ${name.padEnd(12)}${(await load()).summary}`),
  )
  return [
    'Usage: evalcase <command> [options]',
    '',
    ...rows,
    '',
    'Add --help to a command for its options.',
  ].join('\n')
}

async function main([name = '--help', ...argv]: string[]): Promise<void> {
  if (['--help', '-h', 'help'].includes(name)) return console.log(await overview())
  if (['--version', '-v'].includes(name))
    return console.log(createRequire(import.meta.url)('evalcase/package.json').version)
  const command = Object.hasOwn(COMMANDS, name) ? await COMMANDS[name]?.() : undefined
  if (!command) {
    const likely = nearest(name, Object.keys(COMMANDS))
    throw new UsageError(
      `unknown command ${name}. ${likely ? `Did you mean ${likely}?` : `Commands: ${Object.keys(COMMANDS).join(', ')}`}`,
    )
  }
  if (argv.includes('--help') || argv.includes('-h')) return console.log(helpOf(name, command))
  await command.run(parseArguments(command, argv))
}

main(process.argv.slice(2)).catch((error: unknown) => {
  console.error(printable(`evalcase: ${messageOf(error)}`))
  process.exitCode = 1
})
