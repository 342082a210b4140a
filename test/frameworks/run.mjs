// npm run test:frameworks [-- VITEST ARGUMENTS]
// Installs pinned agent frameworks, then checks them where nothing but loopback can be reached.
// They go in $FRAMEWORKS_DIR, or else in node_modules/.cache.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { join, resolve } from 'node:path'
import { installPinned, runOnLoopbackOnly } from '../support/isolated.mjs'

const REPOSITORY = resolve(import.meta.dirname, '../..')
const INSTALL = process.env.FRAMEWORKS_DIR || join(REPOSITORY, 'node_modules/.cache/evalcase-frameworks')

const NODE_PACKAGES = {
  ai: '7.1.5',
  '@ai-sdk/openai-compatible': '3.0.103',
  '@ai-sdk/otel': '1.0.185',
  '@mastra/core': '1.85.0',
  '@anthropic-ai/claude-agent-sdk': '0.3.358',
  langchain: '1.6.7',
  zod: '4.6.7',
}
const PYTHON_PACKAGES = [
  'pydantic-ai-slim[openai]==2.85.0',
  'openai-agents==0.30.0',
  'openinference-instrumentation-openai-agents==2.6.0',
  'langgraph==1.3.6',
  'langchain-openai==1.8.11',
  'openinference-instrumentation-langchain==0.1.90',
  'opentelemetry-sdk==1.46.2',
]

const run = (command, ...args) => execFileSync(command, args, { cwd: REPOSITORY, stdio: 'inherit' })

if (Number.parseInt(process.versions.node, 10) < 22)
  throw new Error('AI SDK 7 and Mastra need Node 22 or later')
installPinned(INSTALL, NODE_PACKAGES, ['--ignore-scripts'])
if (!fs.existsSync(join(INSTALL, 'venv'))) run('python3', '-m', 'venv', join(INSTALL, 'venv'))
run(join(INSTALL, 'venv/bin/pip'), 'install', '--quiet', ...PYTHON_PACKAGES)
run('npx', 'vite', 'build', '--logLevel', 'warn')
const args = ['run', '--config', join(import.meta.dirname, 'vitest.config.ts'), ...process.argv.slice(2)]
process.exit(
  runOnLoopbackOnly(join(REPOSITORY, 'node_modules/vitest/vitest.mjs'), args, { FRAMEWORKS_DIR: INSTALL }),
)
