// A plugin with 15 cases for `claude plugin eval`, and what the scripted model does in each.
import { stringify } from 'yaml'

const markdown = (front, body = '') => `---\n${stringify(front)}---\n${body}\n`
const regex = (pattern, more) => ({ type: 'regex', pattern, ...more })
const used = (tool, more) => ({ type: 'tool_used', tool, ...more })
const order = (before, after) => ({ type: 'tool_order', before, after })
const exists = (path, more) => ({ type: 'file_exists', path, ...more })
const file = (path) => ({ source: 'file', path })
const write = (path, content) => ['Write', { file_path: path, content }]

/** The word is spelt backwards, so that the judge finds it only in what it is shown. */
const asksFor = (word) => `It has the word that is spelt backwards as <${[...word].reverse().join('')}>.`
const llm = (word, more) => ({ type: 'llm', criteria: asksFor(word), ...more })

const PRICE = 'mcp__plugin_orchard_market__price'
const SKILL = ['Skill', { skill: 'orchard:fruit' }]
const GLOB = ['Glob', { pattern: '*.txt' }]

/** The model makes the `calls` in order, and then gives the `reply`. */
export const CASES = {
  reply: {
    reply: 'Quince, quince and pear.\nDone',
    graders: {
      lookahead: regex('Quince(?!s)'),
      flags: regex('^done$', { flags: 'im' }),
      'case-matters': regex('PEAR'),
      twice: regex('uince', { match: 'count:2' }),
      once: regex('uince', { match: 'count:1' }),
      absent: regex('plum', { match: 'not_contains', weight: 3 }),
      present: regex('pear', { match: 'not_contains' }),
    },
  },
  'wrong-input': { calls: [[PRICE, { fruit: 3 }]], graders: { ok: regex('ok') } },
  trace: {
    calls: [GLOB],
    graders: {
      call: regex('"name":"Glob","input":\\{"pattern":"\\*\\.txt"', { target: 'trace' }),
      result: regex('No files found', { target: 'trace' }),
      prompt: regex('play:trace', { target: 'trace' }),
      'not-the-reply': regex('No files found'),
    },
  },
  created: {
    front: { allowed_tools: ['Write'] },
    calls: [write('notes/a.md', 'status: done\n'), write('.hidden', 'x')],
    graders: {
      exact: exists('notes/a.md'),
      star: exists('*.md'),
      deep: exists('**/*.md'),
      dot: exists('*'),
      'deep-at-top': exists('**/.hidden'),
      folder: exists('notes'),
      braces: exists('notes/{a,b}.md'),
      none: exists('b.md', { exists: false }),
      listed: regex('^notes/a\\.md$', { target: 'files', flags: 'm' }),
    },
  },
  contents: {
    front: { allowed_tools: ['Write'] },
    calls: [write('a.md', 'status: done\n')],
    graders: {
      has: regex('^status: done$', { target: file('a.md'), flags: 'm' }),
      lacks: regex('open', { target: file('a.md') }),
      missing: regex('open', { target: file('b.md'), match: 'not_contains' }),
    },
  },
  scaffold: {
    front: { allowed_tools: ['Write'] },
    context: { scaffold_script: 'setup.sh' },
    files: { 'setup.sh': 'cp "$(dirname "$0")/seed.txt" .\n', 'seed.txt': 'medlar\n' },
    calls: [['Read', { file_path: 'seed.txt' }], write('seed.txt', 'sloe')],
    graders: {
      read: regex('medlar', { target: 'trace' }),
      edited: regex('sloe', { target: file('seed.txt') }),
      'not-created': exists('seed.txt'),
    },
  },
  tools: {
    calls: [GLOB, ['Glob', { pattern: '*.md' }], ['Read', { file_path: 'gone.txt' }]],
    graders: {
      twice: used('Glob', { min: 2, max: 2 }),
      'too-often': used('Glob', { max: 1 }),
      input: used('Glob', { input_match: '"pattern":"\\*\\.md"', max: 1 }),
      failed: used('Read'),
      never: used('Grep', { min: 0, max: 0 }),
      wanted: used('Grep'),
    },
  },
  order: {
    calls: [GLOB, ['Grep', { pattern: 'x' }], ['Glob', { pattern: '*.md' }]],
    graders: {
      forward: order('Glob', 'Grep'),
      backward: order('Grep', 'Glob'),
      input: order('Grep', { tool: 'Glob', input_match: 'md' }),
      lacking: order('Glob', 'Read'),
    },
  },
  skill: {
    calls: [SKILL],
    graders: {
      fired: used('Skill', { input_match: '"skill"\\s*:\\s*"(?:[\\w-]+:)?fruit"' }),
      other: used('Skill', { input_match: 'vegetable' }),
      'with-only': regex('plum', { arm: 'with-only' }),
      ok: regex('ok'),
    },
  },
  'no-skill': { graders: { quiet: used('Skill', { min: 0, max: 0, arm: 'both' }), ok: regex('ok') } },
  mock: {
    calls: [
      [PRICE, { fruit: 'pear' }],
      ['mcp__depot__stock', {}],
    ],
    graders: {
      called: used(PRICE, { input_match: 'pear' }),
      answer: regex('"output":"pear costs 3', { target: 'mock_calls' }),
      line: regex(`\\{"tool":"${PRICE}","input":\\{"fruit":"pear"\\},"output":"[^"]*","verdict":"ok"`, {
        target: 'mock_calls',
      }),
      error: regex('"is_error":true', { target: 'trace' }),
      closed: regex('depot is closed', { target: 'trace' }),
    },
  },
  settings: {
    front: { append_system_prompt: 'ECHO-system', disallowed_tools: ['Grep'], model: 'ECHO-model' },
    echoes: true,
    graders: {
      system: regex('ECHO-system'),
      model: regex('ECHO-model'),
      hook: regex('ECHO-hook'),
      tools: regex('\\b(Grep|Bash|WebFetch)\\b', { match: 'not_contains' }),
    },
  },
  judged: {
    calls: [['Grep', { pattern: 'damson' }]],
    reply: 'quince',
    graders: { said: llm('quince'), unsaid: llm('damson'), traced: llm('damson', { focus: 'trace' }) },
  },
  'judged-file': {
    front: { allowed_tools: ['Write'] },
    calls: [write('a.md', 'greengage')],
    graders: { file: llm('greengage', { focus: file('a.md') }) },
  },
  baseline: {
    files: { 'old.jsonl': '{"type":"assistant","message":{"content":[{"type":"text","text":"bullace"}]}}\n' },
    graders: { old: { type: 'baseline', baseline_file: 'old.jsonl', criteria: asksFor('bullace') } },
  },
}

function filesOfCase([name, { front, context, files = {}, graders }]) {
  return Object.entries({
    'prompt.md': markdown({ runs: 1, ...front }, `[play:${name}]`),
    ...(context && { 'case.yaml': stringify({ schema_version: '1.1', name, context }) }),
    ...Object.fromEntries(Object.entries(graders).map(([id, keys]) => [`graders/${id}.md`, markdown(keys)])),
    ...files,
  }).map(([path, content]) => [`evals/${name}/${path}`, content])
}

export const PLUGIN = {
  '.claude-plugin/plugin.json': JSON.stringify({ name: 'orchard', version: '1.0.0' }),
  '.mcp.json': JSON.stringify({ mcpServers: { market: { command: 'false' } } }),
  'hooks/hooks.json': JSON.stringify({
    hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'echo ECHO-hook' }] }] },
  }),
  'skills/fruit/SKILL.md': markdown({ name: 'fruit', description: 'Knows the fruit' }, 'It is a quince.'),
  'evals/mocks/market/price.md': markdown(
    { expect: { fruit: 'string' } },
    '{{input.fruit}} costs {{file:fixtures/{input.fruit}.json}}',
  ),
  'evals/mocks/market/fixtures/pear.json': '3',
  'evals/mocks/depot/stock.md': markdown({ error: true }, 'The depot is closed.'),
  ...Object.fromEntries(Object.entries(CASES).flatMap(filesOfCase)),
}

/** evalcase's judge answers in JSON, and that of `claude plugin eval` in one word. */
function judge(request, backwards) {
  const passed = request.includes([...backwards].reverse().join(''))
  if (!request.includes('criterion-1')) return { text: passed ? 'PASS' : 'FAIL' }
  return { text: JSON.stringify({ results: { 'criterion-1': { evidence: 'I looked', passed } } }) }
}

export function play(body) {
  const request = JSON.stringify(body)
  const backwards = /spelt backwards as (?:<|&lt;)(\w+)/.exec(request)?.[1]
  if (backwards) return judge(request, backwards)
  const { calls = [], reply = 'ok', echoes } = CASES[/\[play:([\w-]+)\]/.exec(request)?.[1]] ?? {}
  const [name, input] = calls[JSON.stringify(body.messages).match(/"tool_result"/g)?.length ?? 0] ?? []
  if (name) return { call: { name, input } }
  const seen = [...(request.match(/ECHO-\w+/g) ?? []), ...(body.tools ?? []).map((tool) => tool.name)]
  return { text: echoes ? seen.join(' ') : reply }
}
