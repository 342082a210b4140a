import fs from 'node:fs'
import { join } from 'node:path'
import { createProject, REPOSITORY } from '../support/project.js'
import { suiteFiles } from '../support/suite.js'

export const INSTALL = process.env.FRAMEWORKS_DIR
if (!INSTALL) throw new Error('start these checks with npm run test:frameworks')

const QUIET = 'LANGSMITH_TRACING=false\nMASTRA_TELEMETRY_DISABLED=1\n'

/** Runs a suite for each export that `suites` gives cases for, on an agent in fixtures/frameworks. */
export async function runAgents(path, suites, { url, module, suite }) {
  const project = createProject({ '.env': `MODEL_URL=${url}\n${QUIET}` })
  const files = { [path]: fs.readFileSync(join(REPOSITORY, 'fixtures/frameworks', path), 'utf8') }
  for (const [name, cases] of Object.entries(suites)) {
    const custom = { transport: 'module', module: { path, export: name, ...module }, local: undefined }
    project.write(suiteFiles({ name, folder: name, custom, cases, files, suite }))
  }
  fs.mkdirSync(project.path('node_modules'))
  for (const name of ['ai', 'zod', 'langchain', '@ai-sdk', '@mastra', '@anthropic-ai', '@langchain'])
    fs.symlinkSync(join(INSTALL, 'node_modules', name), project.path(`node_modules/${name}`))
  const { out } = await project.run()
  return Object.fromEntries(
    Object.keys(suites).map((name) => [name, { ...project.results(`.evalcase/${name}`), out }]),
  )
}

export const asks = (prompt, ...rules) => ({ input: { prompt }, expect: { rules } })
