// A scripted model that streams the Messages, Responses and Chat Completions protocols.
export const KEY = 'made-up-key-for-the-scripted-model'

/** Every request costs this, and 40 of the input tokens are cached. */
export const USAGE = { input: 100, output: 10 }
const CACHED = 40

const WRITE = 'echo hello > note.txt'
const TOOL_OUTPUT = /"tool_result"|"function_call_output"|"role":"tool"/g

function offeredTools(body) {
  return (body.tools ?? []).flatMap(
    (tool) =>
      tool.tools?.map(({ name }) => ({ name, namespace: tool.name })) ?? {
        name: (tool.function ?? tool).name,
      },
  )
}

function chooseCall(step, body) {
  const tools = offeredTools(body)
  const call = (pattern, input) => {
    const tool = tools.find(({ name = '', namespace = '' }) => pattern.test(namespace + name))
    return tool && { ...tool, input }
  }
  const shell = (command) =>
    call(/^(bash|run_shell_command)$/i, { command, description: 'Run it' }) ??
    call(/exec_command$/, { cmd: command })
  if (step === 'file') return shell(WRITE)
  if (step === 'delegate') {
    const task = { description: 'Write a note', prompt: '[do:file] Write a note.' }
    const subagent_type = JSON.stringify(body).includes('opencode') ? 'general' : 'general-purpose'
    return (
      call(/^(agent|task)$/i, { ...task, subagent_type, run_in_background: false }) ??
      call(/spawn_agent$/, { message: task.prompt, task_name: 'note' })
    )
  }
  if (step.startsWith('mcp-')) {
    const shout = new RegExp(`${step.slice(4).replaceAll('-', '.')}.*shout$`)
    const [name, input] = [`mcp__${step.slice(4)}__shout`, { word: 'quince' }]
    // Qwen Code reaches an MCP tool through another. Claude Code offers it once the model has asked for it.
    return (
      call(shout, input) ??
      call(/^tool_call$/, { name, arguments: input }) ??
      call(/^tool_?search$/i, { query: `select:${name}` })
    )
  }
  // Only a skill that the CLI told the model about is loaded.
  const request = JSON.stringify(body)
  if (!['skill', 'trigger'].includes(step) || !/fruit\/SKILL\.md|Knows the fruit/.test(request))
    return undefined
  const argument = request.includes('opencode') ? 'name' : 'skill'
  return call(/^skill$/i, { [argument]: 'fruit' }) ?? shell('cat .codex/skills/fruit/SKILL.md')
}

function decide(body) {
  const talk = JSON.stringify(body.messages ?? body.input)
  const { 1: step = 'recall', index = 0 } = [...talk.matchAll(/\[do:([\w-]+)\]/g)].at(-1) ?? {}
  if (step === 'deny') return { deny: true }
  if (step === 'flag') return { flag: true }
  if (step === 'cut') return { text: 'The first ha', cut: true }
  const since = talk.slice(index)
  const done = (since.match(TOOL_OUTPUT)?.length ?? 0) > Number(/"name":"tool_?search"/i.test(since))
  // Only a CLI that is stopped at its skill gets through this.
  if (done && step === 'trigger') return { hang: true }
  const call = done ? undefined : chooseCall(step, body)
  return call ? { call } : { text: `I saw: ${[...new Set(talk.match(/SEEN-\w+/g))].join(' ') || 'nothing'}` }
}

function messages({ call, text, cut }, id) {
  const usage = { input_tokens: USAGE.input - CACHED, cache_read_input_tokens: CACHED, output_tokens: 0 }
  const [content_block, delta] = call
    ? [
        { type: 'tool_use', id: `toolu_${id}`, name: call.name, input: {} },
        { type: 'input_json_delta', partial_json: JSON.stringify(call.input) },
      ]
    : [
        { type: 'text', text: '' },
        { type: 'text_delta', text },
      ]
  const message = {
    id: `msg_${id}`,
    type: 'message',
    role: 'assistant',
    model: 'scripted',
    content: [],
    usage,
  }
  const stop_reason = call ? 'tool_use' : cut ? 'max_tokens' : 'end_turn'
  return [
    { type: 'message_start', message },
    { type: 'content_block_start', index: 0, content_block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: USAGE.output } },
    { type: 'message_stop' },
  ]
}

function responses({ call, text, cut }, id) {
  const { input, ...tool } = call ?? {}
  const item = call
    ? { type: 'function_call', call_id: `call_${id}`, ...tool, arguments: JSON.stringify(input) }
    : { type: 'message', id: `msg_${id}`, role: 'assistant', content: [{ type: 'output_text', text }] }
  const usage = {
    input_tokens: USAGE.input,
    input_tokens_details: { cached_tokens: CACHED },
    output_tokens: USAGE.output,
    total_tokens: USAGE.input + USAGE.output,
  }
  return [
    { type: 'response.created', response: { id: `resp_${id}` } },
    { type: 'response.output_item.done', output_index: 0, item },
    cut
      ? {
          type: 'response.incomplete',
          response: { id: `resp_${id}`, usage, incomplete_details: { reason: 'max_output_tokens' } },
        }
      : { type: 'response.completed', response: { id: `resp_${id}`, usage } },
  ]
}

function chat({ call, text, cut }, id) {
  const chunk = (rest) => ({ id: `chat_${id}`, object: 'chat.completion.chunk', model: 'scripted', ...rest })
  const called = call && { name: call.name, arguments: JSON.stringify(call.input) }
  const delta = call
    ? { tool_calls: [{ index: 0, id: `call_${id}`, type: 'function', function: called }] }
    : { content: text }
  const usage = {
    prompt_tokens: USAGE.input,
    prompt_tokens_details: { cached_tokens: CACHED },
    completion_tokens: USAGE.output,
    total_tokens: USAGE.input + USAGE.output,
  }
  return [
    chunk({ choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] }),
    chunk({
      choices: [{ index: 0, delta: {}, finish_reason: call ? 'tool_calls' : cut ? 'length' : 'stop' }],
      usage,
    }),
  ]
}

const PROTOCOLS = { '/v1/messages': messages, '/v1/responses': responses, '/v1/chat/completions': chat }
let lastId = 0

/** `script` decides the answer from the request's body. */
export function answerAsModel(request, text, response, script = decide) {
  const protocol = request.method === 'POST' && PROTOCOLS[request.url.split('?')[0]]
  if (!protocol) return response.writeHead(404).end()
  const decision = script(JSON.parse(text))
  if (decision.hang) return
  const key = request.headers['x-api-key'] ?? request.headers.authorization?.replace('Bearer ', '')
  if (decision.deny || decision.flag || key !== KEY) {
    const error = decision.flag
      ? { type: 'permission_error', message: 'Your input was flagged' }
      : { type: 'authentication_error', message: 'The key is not valid' }
    response.writeHead(decision.flag ? 403 : 401, { 'content-type': 'application/json' })
    return response.end(JSON.stringify({ type: 'error', error }))
  }
  response.writeHead(200, { 'content-type': 'text/event-stream' })
  for (const event of protocol(decision, ++lastId))
    response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`)
  response.end(protocol === chat ? 'data: [DONE]\n\n' : '')
}
