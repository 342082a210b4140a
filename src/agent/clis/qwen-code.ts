import { unwrapped } from '../entries.js'
import { byName, option } from './launch.js'
import { readStreamJson, type StreamJsonEvent } from './stream-json.js'
import type { Cli, Setup } from './types.js'

/** Its memory would carry one case into the next, and add a request to the usage. */
const SETTINGS = {
  general: { enableAutoUpdate: false },
  privacy: { usageStatisticsEnabled: false },
  memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false },
}

function mcpConfig({ servers, privateFile }: Setup): string[] {
  // No server can have this name, and an empty list would allow the user's own.
  if (servers.length === 0) return ['--allowed-mcp-server-names=(none)']
  const mcpServers = byName(servers, (server) =>
    server.kind === 'http'
      ? { httpUrl: server.url, headers: server.headers }
      : { command: server.command, args: server.args, env: server.env },
  )
  const allowed = servers.map(({ name }) => `--allowed-mcp-server-names=${name}`)
  return [...allowed, '--mcp-config', privateFile('mcp.json', { mcpServers })]
}

const MOST_CONTINUATIONS = 3

/** It asks the model to go on with an answer that was cut off, and reports a success when it gives that up. */
function whyCutOff(events: StreamJsonEvent[]): string | undefined {
  const own = events.filter(({ parent_tool_use_id }) => !parent_tool_use_id)
  const lastAnswer = own.slice(own.findLastIndex(({ type }) => type === 'user') + 1)
  const continued = lastAnswer.filter(({ subtype, data }) => subtype === 'retry' && data?.preserveText)
  if (continued.length < MOST_CONTINUATIONS) return undefined
  return `the answer was cut off ${continued.length} times, as at a limit of tokens, and may still not be whole`
}

export const cli: Cli<StreamJsonEvent> = {
  kwargs: {},
  keepsSessionId: true,

  launch(setup) {
    const { connection, env, privateFile } = setup
    const { apiKey, baseUrl, model } = connection
    const args = [
      ...['--yolo', '--output-format', 'stream-json'],
      ...option('--auth-type', (apiKey || baseUrl) && 'openai'),
      ...option('-m', model),
      ...mcpConfig(setup),
    ]
    return {
      args: (resume) => [...args, ...option('--resume', resume)],
      env: {
        OPENAI_API_KEY: apiKey,
        OPENAI_BASE_URL: baseUrl,
        OPENAI_MODEL: model,
        QWEN_CODE_SUPPRESS_YOLO_WARNING: '1',
        QWEN_CODE_SYSTEM_SETTINGS_PATH:
          env.QWEN_CODE_SYSTEM_SETTINGS_PATH || privateFile('settings.json', SETTINGS),
      },
    }
  },

  read(events) {
    const { entries, usage, ...stream } = readStreamJson(events, { inputHasCache: true })
    const tools = events.find(({ subtype }) => subtype === 'init')?.tools
    // 0.15 reports an API error as a success, at the end of whatever the model had said by then.
    const reported = /\[API Error: .*\](\n.*)?$/s.exec(stream.reply?.trim() ?? '')
    const ends = reported && (reported.index === 0 || !reported[1])
    return {
      ...stream,
      entries: entries.map((entry) => unwrapped(entry, tools)),
      error: stream.error ?? (ends ? reported[0] : whyCutOff(events)),
      // Its result counts the whole session.
      ...(stream.reply === undefined ? { usage } : { totals: usage }),
    }
  },
}
