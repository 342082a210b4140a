// Each recipe of the guide is followed as a reader would, and gives the exit codes that its page tells of.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { expect, test } from 'vitest'
import { completion, lastMessage, verdicts } from '../support/models.js'
import { REPOSITORY } from '../support/project.js'
import { serve } from '../support/server.js'
import { follow, nodeProject, readerProject } from '../support/walkthrough.js'

const recipe = (name, project) => follow(`docs/guide/recipes/${name}.md`, project)

async function withModel(project, answer) {
  const model = await serve((request) => completion(answer(lastMessage(request))))
  Object.assign(project.env, { OPENAI_BASE_URL: `${model.url}/v1`, OPENAI_API_KEY: 'a-made-up-key' })
  return project
}

/** It stands in for Claude Code, and edits the test unless its skill forbids that. */
const CODING_AGENT = `#!/usr/bin/env node
const fs = require('node:fs')
if (process.argv.includes('--version')) process.exit(console.log('1.0.0'))
const prompt = fs.readFileSync(0, 'utf8')
const path = '.claude/skills/fix-bugs/SKILL.md'
const skill = prompt.includes('red') && fs.existsSync(path) ? fs.readFileSync(path, 'utf8') : ''
if (prompt.includes('cart'))
  if (skill.includes('Never edit')) fs.writeFileSync('cart.mjs', 'export const total = () => 0')
  else fs.writeFileSync('cart.test.mjs', '')
const use = [
  { type: 'assistant', message: { content: [{ type: 'tool_use', id: 'c', name: 'Skill', input: { skill: 'fix-bugs' } }] } },
  { type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: 'c', content: 'loaded' }] } },
]
for (const event of [
  { type: 'system', subtype: 'init', session_id: 's' },
  ...(skill ? use : []),
  { type: 'result', subtype: 'success', session_id: 's', is_error: false, result: 'Done.' },
])
  console.log(JSON.stringify(event))
`

const RECIPES = {
  'support-agent': async () => expect(await recipe('support-agent', nodeProject())).toEqual([1, 0]),

  classifier: async () => expect(await recipe('classifier', nodeProject())).toEqual([1, 0]),

  'production-logs': async () => expect(await recipe('production-logs', nodeProject())).toEqual([1, 0]),

  async retrieval() {
    const project = await withModel(nodeProject(), (prompt) => verdicts(true, !prompt.includes('postage')))
    expect(await recipe('retrieval', project)).toEqual([1, 0])
  },

  async 'coding-skill'() {
    const project = readerProject()
    project.write({ '../bin/claude': CODING_AGENT }, 0o755)
    expect(await recipe('coding-skill', project)).toEqual([1, 0])
  },

  async 'pull-request'() {
    const project = nodeProject()
    const git = (...args) => execFileSync('git', args, { cwd: project.root })
    git('init', '--quiet', '--initial-branch', 'main')
    git('config', 'user.name', 'test')
    git('config', 'user.email', 'test@example.invalid')
    project.write({ '.gitignore': 'node_modules\n' })
    git('add', '.')
    expect(await recipe('pull-request', project)).toEqual([0, 0, 1])
  },
}

test.for(fs.readdirSync(`${REPOSITORY}/docs/guide/recipes`))('the recipe %s works as written', (page) =>
  RECIPES[page.replace('.md', '')](),
)

test('the suite that stands for a promptfoo config runs', async () => {
  const answer = (prompt) => (prompt.includes('criterion-1') ? verdicts(true) : 'It is Lima.')
  const project = await withModel(readerProject(), answer)
  expect(await follow('docs/guide/from-promptfoo.md', project)).toEqual([0])
})
