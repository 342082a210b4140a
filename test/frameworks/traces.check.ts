// module.traces on instrumented frameworks, with 64 attempts at once. No exporter is set up.
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { shopModel } from '../agent/module/shop-model.js'
import { outcomesOf, tracedCases, tracedOutcomes } from '../agent/module/traced-cases.js'
import { INSTALL, runAgents } from './stage.js'

test.each([
  ['traced.mjs', 'whole'],
  ['traced.mjs', 'streamed'],
  ['traced.mjs', 'legacy'],
  ['pydantic_agent.py', 'main'],
  ['openai_agent.py', 'main'],
  ['langgraph_agent.py', 'main'],
])(
  "the spans of %s (%s) give each attempt its own calls and tokens, a nested agent's too",
  async (path, name) => {
    const { url } = await shopModel({ together: 64 })
    const suite = { cases: { parallelism: 64 }, python: join(INSTALL, 'venv/bin/python') }
    const { [name]: run } = await runAgents(
      path,
      { [name]: tracedCases(16) },
      { url, suite, module: { traces: true } },
    )

    expect(outcomesOf(run), run.out.slice(0, 3000)).toEqual(tracedOutcomes(16))
  },
)
