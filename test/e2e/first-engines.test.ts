// The two engine blocks that a new user copies first.
import { expect, test } from 'vitest'
import { createProject, listFiles } from '../support/project.js'
import { serve } from '../support/server.js'

const KEY = 'a-key-for-this-test'
const CASES =
  'cases:\n  files:\n    - { id: review, input: { prompt: Review it. }, expect: { must_contain: [Reviewed] } }\n'

const LOCAL = `engine:
  name: review-cli
  custom:
    transport: local
    response_format: session_result
    env:
      OPENAI_API_KEY: \${api_key}
    local:
      command: \${REVIEW_AGENT_BIN}
      args:
        - run
        - --input
        - \${input_file}
        - --output
        - \${output_file}
`

const HTTP = `engine:
  name: remote-review-agent
  custom:
    transport: http
    response_format: session_result
    http:
      url: \${CUSTOM_AGENT_ENDPOINT}/v1/run
      method: POST
      headers:
        Authorization: Bearer \${api_key}
      request_body: \${session_input}
`

const AGENT = `#!/bin/sh
grep -q 'Review it' "$3" || exit 1
printf %s "$OPENAI_API_KEY" > "$HOME/key"
echo working
echo "{\\"exit_code\\": 0, \\"final_message\\": \\"Reviewed with $OPENAI_API_KEY\\"}" > "$5"
`

test.each([
  ['--api-key', ['--api-key', KEY], {}],
  ['EVALCASE_API_KEY', [], { EVALCASE_API_KEY: KEY }],
])('both run with no model and the key from %s', async (_, flags, env) => {
  const server = await serve(({ headers }) => `Reviewed with ${headers.authorization}`)
  const project = createProject({
    'local/evals/eval.yaml': LOCAL + CASES,
    'remote/evals/eval.yaml': HTTP + CASES,
  })
  project.write({ 'review agent': AGENT }, 0o755)
  const { code, out } = await project.run(flags, {
    env: { ...env, REVIEW_AGENT_BIN: project.path('review agent'), CUSTOM_AGENT_ENDPOINT: server.url },
  })

  expect(code, out).toBe(0)
  expect(project.read(`${project.env.HOME}/key`)).toBe(KEY)
  expect(server.requests).toMatchObject([
    {
      url: '/v1/run',
      headers: { authorization: `Bearer ${KEY}` },
      body: { messages: [{ content: 'Review it.' }] },
    },
  ])
  expect(project.results('.evalcase/local').rows.review.response).toBe('Reviewed with ***REDACTED***')
  expect(listFiles(project.root).filter((file) => project.read(file).includes(KEY))).toEqual([])
})
