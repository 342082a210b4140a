// Loading a suite in the test's own process, which takes milliseconds.
import { loadSuites } from '../../src/suite/load.js'
import { formatProblem } from '../../src/system/place.js'
import { createProject } from './project.js'

export const ENGINE = `engine:
  name: stub
  custom: { transport: local, conversation_mode: stateful, local: { command: agent } }
`
export const EVAL = `${ENGINE}cases:\n  files: [a.yaml]\n`
export const PROMPT = 'input: { prompt: hi }\n'
export const CASE = `${PROMPT}expect: { must_contain: hi }\n`

/** Loads `file` of a new project. `errors` are the suite's and its cases', as they are printed. */
export async function load(files, { file = 'eval.yaml', options = {}, env = {}, folder, found } = {}) {
  const project = createProject(files, folder)
  const request = { projectRoot: project.root, options, env: { HOME: project.env.HOME, ...env }, outputs: [] }
  const suites = await loadSuites(project.path(file), request, { found })
  const [suite] = suites
  const show = (problems) =>
    problems.map((problem) => formatProblem(project.root, problem).replaceAll(project.root, '<root>'))
  const errors = suites.flatMap((each) => [each, ...each.cases]).flatMap((each) => show(each.errors ?? []))
  return { project, suites, suite, first: suite?.cases[0], errors, warnings: show(suite?.warnings ?? []) }
}

/** Loads a skill whose one case, a.yaml, is this text. `suite` is added to the end of eval.yaml. */
export function loadCase(text, { suite = '', files, ...settings } = {}) {
  return load({ 'SKILL.md': '', 'eval.yaml': EVAL + suite, 'a.yaml': text, ...files }, settings)
}

/** Loads a skill with this eval.yaml, beside a valid case in a.yaml. */
export function loadEval(text, { files, ...settings } = {}) {
  return load({ 'SKILL.md': '', 'eval.yaml': text, 'a.yaml': CASE, ...files }, settings)
}

/** What `loader` says of each sample, as text for a snapshot. Long lists of keys grow, so they are cut. */
export async function reports(loader, samples) {
  const lines = []
  for (const [name, text] of Object.entries(samples)) {
    const { errors, warnings } = await loader(text)
    lines.push(name, ...errors.map((each) => `  ${each}`), ...warnings.map((each) => `  warning ${each}`))
  }
  return `\n${lines.join('\n')}\n`.replace(
    /(Allowed here:|a mapping of|give it one of) (\w+, \w+)(, (?!but )\w+)*/g,
    '$1 $2…',
  )
}
