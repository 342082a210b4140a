// docs/reference/keys.md, from the tables that the program itself reads.
import { readFileSync } from 'node:fs'
import { OPTIONS } from '../../src/options/options.js'
import { flagOf } from '../../src/options/parse.js'
import { STRUCTURED_VARIABLES } from '../../src/suite/template/parse.js'
import { formatBytes, LIMITS } from '../../src/system/limits.js'
import { REPOSITORY } from '../support/project.js'
import { code, codes, keySections } from './keys.js'
import { TEMPLATE_VARIABLES, VARIABLES_READ, VARIABLES_SET } from './variables.js'

const source = (path) => readFileSync(`${REPOSITORY}/src/${path}`, 'utf8')

/** Importing main.ts would run it, so its text says which commands there are. */
export const COMMANDS = await Promise.all(
  [...source('cli/main.ts').matchAll(/import\('\.\/([\w-]+)\.js'\)/g)].map(async ([, name]) => ({
    name,
    ...Object.values(await import(`../../src/cli/${name}.ts`)).find(({ usage }) => usage),
  })),
)

function flagLine([name, { value, help, kind, alias }]) {
  const flag = [`--${flagOf(name)}`, value && `${value}${kind === 'list' ? '…' : ''}`].filter(Boolean)
  return `- ${codes([flag.join(' '), ...(alias ? [`${alias.length > 1 ? '--' : '-'}${alias}`] : [])])}: ${help}`
}

function commandSection({ name, usage, summary, options }) {
  const all = Object.entries(options)
  const ofRun = all.filter(([option, spec]) => name !== 'run' && spec === OPTIONS[option])
  const shared = codes(ofRun.map(([option]) => `--${flagOf(option)}`))
  return [
    `### ${name} ${usage.replace(' [options]', '')}`,
    `${summary}${shared && ` As for run: ${shared}.`}`,
    all
      .filter((entry) => !ofRun.includes(entry))
      .map(flagLine)
      .join('\n'),
  ]
}

function variableList(descriptions) {
  return Object.entries(descriptions)
    .map(([names, text]) => `- ${codes(names.split(' '))}: ${text}`)
    .join('\n')
}

function limitLine([name, value]) {
  const [, text] = new RegExp(`/\\*\\* (.*) \\*/\\s+${name}:`).exec(source('system/limits.ts')) ?? []
  if (!text) throw new Error(`LIMITS.${name} needs a comment of one line`)
  const figure = name.endsWith('Bytes') ? formatBytes(value) : value.toLocaleString('en-US')
  return `- ${figure}${name.endsWith('Seconds') ? ' s' : ''}: ${text}`
}

/** Outside code, Markdown would take `<name>` for a tag and `__` or `*` for emphasis. */
function escapeProse(text) {
  return text.replace(/`[^`]*`|<(?!!--)|__|\*/g, (found) => (found[0] === '`' ? found : `\\${found}`))
}

const BLOCKS = [
  '# Reference',
  '<!-- Generated: npm test -- test/docs -u -->',
  '[Commands](#commands), [keys](#keys), [variables](#variables) and [limits](#limits).',
  '## Commands',
  `A flag with … can be repeated. Each of run's, but ${code('--verbose')} and ${code('--config')}, is also an [option](running.md): ${code('--output-dir')} is the variable ${code('EVALCASE_OUTPUT_DIR')}, and ${code('outputDir')} in the plugin and evalcase.yaml. In a variable, commas part a list and 1 sets a switch.`,
  ...COMMANDS.flatMap(commandSection),
  '## Keys',
  "A suite's own paths start at the [skill root](suites.md).",
  ...keySections(),
  '## Variables',
  '### In templates',
  variableList(TEMPLATE_VARIABLES),
  `Always JSON text: ${codes(STRUCTURED_VARIABLES.map((name) => `${name}_json`))}.`,
  '### Read from the environment',
  variableList(VARIABLES_READ),
  '### Set for commands',
  variableList(VARIABLES_SET),
  '## Limits',
  'Input past a limit is refused by name.',
  Object.entries(LIMITS).map(limitLine).join('\n'),
]

export const REFERENCE = `${escapeProse(BLOCKS.filter(Boolean).join('\n\n'))}\n`
