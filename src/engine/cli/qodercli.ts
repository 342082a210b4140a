import { option, strictMcpConfig } from './launch.js'
import { INPUT_WITH_CACHE, readStreamJson, type StreamJsonEvent } from './stream-json.js'
import type { Cli } from './types.js'

export const cli: Cli<StreamJsonEvent> = {
  program: ({ edition }) =>
    edition === 'cn'
      ? { command: 'qodercn', install: "the installer of Qoder's China edition" }
      : { command: 'qodercli', install: 'npm install -g @qoder-ai/qodercli' },
  kwargs: { edition: ['global', 'cn'] },

  launch(setup) {
    const { connection, kwargs } = setup
    const token = kwargs.edition === 'cn' ? 'QODERCN_PERSONAL_ACCESS_TOKEN' : 'QODER_PERSONAL_ACCESS_TOKEN'
    const args = [
      ...['-p', '--output-format', 'stream-json', '--permission-mode', 'bypass_permissions'],
      ...option('-m', connection.model),
      ...strictMcpConfig(setup),
    ]
    return {
      args: (resume) => [...args, ...option('-r', resume)],
      env: { [token]: connection.apiKey, QODER_EXPOSE_TOKEN_USAGE: 'true' },
    }
  },

  read: (events) => readStreamJson(events, INPUT_WITH_CACHE),
}
