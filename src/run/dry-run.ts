// What a suite would start, in words.

import { modelLabel } from '../agent/transports/templates.js'
import type { Case } from '../suite/case/types.js'
import { whyNoPast } from '../suite/engine/custom/abilities.js'
import type { CommandTemplate } from '../suite/engine/custom/types.js'
import { programOf } from '../suite/engine/reach.js'
import type { EngineConfig } from '../suite/engine/types.js'
import { checksOf } from '../suite/grading/needs.js'
import type { Judge } from '../suite/grading/types.js'
import type { Template } from '../suite/template/parse.js'
import { isBroken, type Suite } from '../suite/types.js'
import { isObject } from '../system/json.js'
import { displayPath } from '../system/place.js'
import { count, indent, quote } from '../system/text.js'
import { describeAttempts, isRunnable, rangeOfAttempts } from './manifest.js'
import { Redactor } from './redact.js'

function asWritten({ parts }: Template): string {
  return parts.map((part) => (typeof part === 'string' ? part : `\${${part.name}}`)).join('')
}

function commandLine(words: string[]): string {
  return words.map((word) => (/^[\w./:=@${}-]+$/.test(word) ? word : quote(word))).join(' ')
}

function describeCommand({ command, args }: CommandTemplate): string {
  return commandLine([command, ...args].map(asWritten))
}

function howItIsCalled(suite: Suite, engine: EngineConfig): string[] {
  if (engine.kind !== 'custom') {
    const program = programOf(engine, suite.skillRoot)
    return [program && `starts ${program.command}`, engine.connection.baseUrl].filter(
      (part) => part !== undefined,
    )
  }
  const { transport, service } = engine
  const served = service ? [`its service starts ${describeCommand(service)}`] : []
  if (transport.kind === 'http') return [`POST ${asWritten(transport.url)}`, ...served]
  if (transport.kind !== 'module') return [`starts ${describeCommand(transport)}`, ...served]
  return [`calls ${transport.export} of ${displayPath(suite.projectRoot, transport.path)}`, ...served]
}

function describeEngine(suite: Suite, engine: EngineConfig): string {
  return [engine.name, modelLabel(engine.connection), ...howItIsCalled(suite, engine)]
    .filter(Boolean)
    .join(', ')
}

function describeJudge(suite: Suite, judge: Judge): string[] {
  if (judge.type === 'agent_judge') return [`model judge: ${describeEngine(suite, judge.engine)}`]
  if (judge.type !== 'script') return []
  return [
    `script judge: ${commandLine([displayPath(suite.projectRoot, judge.script.value), ...(judge.args ?? [])])}`,
  ]
}

function startedBy(suite: Suite, evalCase: Case): string[] {
  const { git } = evalCase.context
  const gitSteps = [
    git?.init && 'init',
    git?.remotes[0] && 'remote add',
    git?.checkout && 'checkout',
    git?.diff && 'apply',
  ]
  return [
    ...gitSteps.flatMap((step) => (step ? `set-up: git ${step}` : [])),
    ...evalCase.mcpServers.map(({ name, source }) => {
      if (source.kind === 'stdio')
        return `MCP server ${name}: ${commandLine([source.command, ...source.args])}`
      return `MCP server ${name}: ${source.kind === 'http' ? source.url : 'mocked'}`
    }),
    ...(evalCase.scenario && suite.simulator
      ? [`simulated user: ${describeEngine(suite, suite.simulator.engine)}`]
      : []),
    ...checksOf(evalCase).flatMap(({ name, args }) => {
      if (name === 'command_succeeds') return `command check: ${isObject(args) ? args.run : args}`
      return name === 'check' && isObject(args)
        ? `function check: ${displayPath(suite.projectRoot, String(args.path))}`
        : []
    }),
    ...evalCase.judges.flatMap((judge) => describeJudge(suite, judge)),
  ]
}

function describeBaseline({ variants, against, engine }: Suite): string[] {
  if (!against) return variants.length > 1 ? ['baseline: no skill'] : []
  const why = whyNoPast(engine)
  if (why) return [`baseline: none, since ${why}`]
  const setup = against.setup === undefined ? [] : [`set-up of the baseline: ${against.setup.trim()}`]
  return [`baseline: the agent at ${against.value}`, ...setup]
}

export function describeDryRun(suite: Suite, cases: Suite['cases']): string {
  const redactor = new Redactor(suite)
  const attempts = describeAttempts(cases.map((each) => rangeOfAttempts(suite, each)))
  const casesOf = new Map<string, number>()
  for (const evalCase of cases.filter(isRunnable))
    for (const line of new Set(startedBy(suite, evalCase))) casesOf.set(line, (casesOf.get(line) ?? 0) + 1)
  const details = [
    `environment: ${suite.isolation?.type ?? 'none (this machine)'}`,
    ...suite.setupSteps.map(({ value }) => `set-up: ${value.trim()}`),
    ...(suite.beforeEach
      ? [
          `before each: calls ${suite.beforeEach.export} of ${displayPath(suite.projectRoot, suite.beforeEach.path)}`,
        ]
      : []),
    `agent: ${describeEngine(suite, suite.engine)}`,
    ...describeBaseline(suite),
    ...[...casesOf].map(([line, number]) => `${line} (${count(number, 'case')})`),
    ...cases.filter(isBroken).map(({ id, errors }) => redactor.loadErrors(`the case ${id}`, errors).message),
  ]
  const heading = `${suite.name} (${displayPath(suite.projectRoot, suite.file)}): ${attempts} for ${count(cases.length, 'case')}`
  return redactor.text(`${heading}\n${indent(details.join('\n'), '  ')}`)
}
