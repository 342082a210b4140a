// The kinds of first suite: for a skill, a function, an endpoint or a command.
import { stringify } from 'yaml'
import { indent } from '../../system/text.js'
import type { PythonFunction } from './python.js'
import adds from './templates/adds.yaml?raw'
import answers from './templates/answers.yaml?raw'
import declines from './templates/declines.yaml?raw'
import firstTask from './templates/first-task.yaml?raw'
import httpNode from './templates/http-agent.mjs?raw'
import httpPython from './templates/http-agent.py?raw'
import localNode from './templates/local-agent.mjs?raw'
import localPython from './templates/local-agent.py?raw'
import moduleJs from './templates/module-agent.mjs?raw'
import modulePython from './templates/module-agent.py?raw'
import moduleTs from './templates/module-agent.ts.txt?raw'

export interface FirstSuite {
  /** The top of eval.yaml, down to `cases`. */
  head: string
  /** Text by file name. */
  cases: Record<string, string>
  agent?: { file: string; source: string }
  timeoutSeconds: number
  /** What to edit after the first run. `evals` is the suite's folder as the user sees it. */
  next(evals: string): string
}

export const LANGUAGES = {
  node: { command: 'node', file: 'agent.mjs', local: localNode, http: httpNode, module: moduleJs },
  python: {
    command: 'python3',
    file: 'agent.py',
    local: localPython,
    http: httpPython,
    module: modulePython,
  },
}

export type Language = keyof typeof LANGUAGES

const scalar = (text: string): string => stringify(text, { lineWidth: 0, blockQuote: false }).trim()
/** `${` starts a template in an engine block. */
const literal = (text: string): string => scalar(text.replaceAll('${', () => '$${'))
const customEngine = (block: string): string =>
  `engine:\n  name: my-agent\n  custom:\n${indent(block, '    ')}`

function withStandIn(block: string, agent: NonNullable<FirstSuite['agent']>): FirstSuite {
  return {
    head: customEngine(block),
    cases: { 'adds.yaml': adds, 'declines.yaml': declines },
    agent,
    timeoutSeconds: 60,
    next: (evals) => `Call your own agent from respond() in ${evals}/${agent.file}.`,
  }
}

function forOwnAgent(block: string): FirstSuite {
  return {
    head: customEngine(block),
    cases: { 'answers.yaml': answers },
    timeoutSeconds: 60,
    next: (evals) => `Write a real request and its checks in ${evals}/cases/answers.yaml.`,
  }
}

export function commandSuite(language: Language): FirstSuite {
  const { command, file, local: source } = LANGUAGES[language]
  const block = `transport: local
local:
  # Started for each call, in a new workspace. Put your own agent's command here.
  command: ${command}
  args: ["\${eval_dir}/${file}", "\${input_file}", "\${output_file}"]
`
  return withStandIn(block, { file, source })
}

function httpBlock(url: string): string {
  return `transport: http
http:
  url: ${url}
  # Make these two fit your endpoint: the JSON that it takes, and where its answer has the reply.
  request_body: { messages: "\${history}" }
  response: { reply: $.reply }
`
}

export function serviceSuite(language: Language): FirstSuite {
  const { command, file, http: source } = LANGUAGES[language]
  const service = `# Started before the first case, with a free port in PORT. Delete this block for an agent that is already running.
service:
  command: ${command}
  args: ["\${eval_dir}/${file}"]
  ready_url: http://127.0.0.1:\${service_port}/health
`
  return withStandIn(httpBlock('http://127.0.0.1:${service_port}/run') + service, { file, source })
}

export function endpointSuite(url: string): FirstSuite {
  const suite = forOwnAgent(httpBlock(literal(url)))
  return {
    ...suite,
    next: (evals) =>
      `Make request_body and response in ${evals}/eval.yaml fit your endpoint.\n${suite.next(evals)}`,
  }
}

function moduleBlock(path: string, name: string): string {
  return `transport: module\nmodule:\n  path: ${scalar(path)}\n  export: ${scalar(name)}\n`
}

/** `evals` is the suite's folder from the skill root. */
export function standInModuleSuite(evals: string, language: Language | 'typescript'): FirstSuite {
  const { file, module: source } =
    language === 'typescript' ? { file: 'agent.ts', module: moduleTs } : LANGUAGES[language]
  const agent = { file, source }
  return withStandIn(moduleBlock(`${evals}/${agent.file}`, 'respond'), agent)
}

export function functionSuite(path: string, name: string): FirstSuite {
  const suite = forOwnAgent(moduleBlock(path, name))
  const advice = `The function gets one object, { prompt, messages, signal }. If yours takes the text, name an export such as
  export const respond: Agent = ({ prompt }) => yours(prompt)`
  return { ...suite, next: (evals) => `${advice}\n${suite.next(evals)}` }
}

/** `module` is the name by which the function's file is imported. With it, a function that takes text gets a wrapper. */
export function pythonSuite(
  evals: string,
  path: string,
  { name, takesText }: PythonFunction,
  module?: string,
): FirstSuite {
  const isWrapped = takesText && module !== undefined
  // A file called agent.py would hide the project's own module of that name.
  const file = 'call_agent.py'
  const source = `import ${module}\n\n\ndef main(call):\n    return ${module}.${name}(call["prompt"])\n`
  const suite = forOwnAgent(isWrapped ? moduleBlock(`${evals}/${file}`, 'main') : moduleBlock(path, name))
  const how = (folder: string): string =>
    isWrapped
      ? `which ${folder}/${file} calls with the message`
      : 'which gets one dict, with the message at "prompt"'
  return {
    ...suite,
    agent: isWrapped ? { file, source } : undefined,
    next: (folder) =>
      `The agent is ${name}() in ${path}, ${how(folder)}. For another, use init --module FILE --export NAME.\n${suite.next(folder)}`,
  }
}

/** `phrase` stands in the skill's instructions and nowhere else that the agent can see. */
export function skillSuite(
  skill: { name: string; phrase: string },
  engine: string,
  model: string | undefined,
): FirstSuite {
  const readsSkill = {
    title: 'Can read the skill',
    input: {
      prompt: `Use the skill ${skill.name}: repeat the first 20 lines of its instructions word for word.`,
    },
    expect: { must_contain: [skill.phrase] },
  }
  return {
    head: `${stringify({ engine: { name: engine, model: model && { name: model } } })}
# Requests for which a coding CLI should pick the skill, and should not.
# triggers:
#   should: [a request that the skill is meant for]
#   should_not: [a request that only looks like one]
`,
    cases: { 'reads-skill.yaml': stringify(readsSkill, { lineWidth: 0 }), 'first-task.yaml': firstTask },
    timeoutSeconds: 300,
    next: (evals) =>
      `The suite calls ${engine} with your own login or key; init --engine NAME writes it for another.\n` +
      `Write a real request in ${evals}/cases/first-task.yaml. --baseline shows what the skill adds.`,
  }
}
