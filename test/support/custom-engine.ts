import { join } from 'node:path'
import { stringify } from 'yaml'
import { Renderer } from '../../src/agent/transports/templates.js'
import { loadSuites } from '../../src/suite/load.js'
import { temporaryFolder } from './folder.js'

export const local = (block, rest) => ({ transport: 'local', local: { command: 'agent', ...block }, ...rest })
export const http = (block, rest) => ({
  transport: 'http',
  http: { url: 'http://127.0.0.1/run', ...block },
  ...rest,
})

/** Loads a suite with this `engine.custom`. The skill is the folder `skill` of the project that `files` fill. */
export async function loadCustom(custom, { env, options = {}, files, model, evalCase } = {}) {
  const cases = {
    files: [{ id: 'one', input: { prompt: 'hi' }, expect: { must_contain: ['hi'] }, ...evalCase }],
  }
  const root = temporaryFolder({
    'skill/SKILL.md': 'Be helpful.',
    'skill/evals/eval.yaml': stringify({ engine: { name: 'mine', model, custom }, cases }),
    ...files,
  })
  const request = { projectRoot: root, options, env: { HOME: root, ...env }, outputs: [] }
  const [suite] = await loadSuites(join(root, 'skill/evals/eval.yaml'), request)
  const messages = (problems = []) => problems.map(({ message }) => message)
  return {
    suite,
    engine: suite.engine,
    errors: messages(suite.errors),
    warnings: messages(suite.warnings),
    renderer: (values = {}) => new Renderer(suite.engine, values),
  }
}
