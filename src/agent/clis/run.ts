// The process of one turn, which is stopped early once its tool calls settle the case.
import { createInterface } from 'node:readline'
import type { Environment } from '../../environment/types.js'
import type { TranscriptEntry } from '../../model/recording.js'
import { isObject, parseExactJson } from '../../system/json.js'
import type { Command, Exit } from '../../system/processes.js'
import type { Call } from '../types.js'

export function parseLines(text: string): never[] {
  return text.split('\n').map(parseExactJson).filter(isObject) as never[]
}

export async function runTurn(
  environment: Environment,
  command: Command,
  { signal, stopWhen }: Call,
  entriesOf: (lines: never[]) => TranscriptEntry[],
): Promise<{ exit: Exit; stopped: boolean }> {
  if (!stopWhen) return { exit: await environment.run(command, signal), stopped: false }
  const cli = await environment.connect(command, signal)
  signal.addEventListener('abort', cli.stop)
  const printed: Buffer[] = []
  cli.stdout.on('data', (data) => printed.push(data))
  const entries: TranscriptEntry[] = []
  let stopped = false
  try {
    if (signal.aborted) void cli.stop()
    for await (const line of createInterface({ input: cli.stdout })) {
      const added = stopped ? [] : entriesOf(parseLines(line))
      entries.push(...added)
      if (!added.some(({ tool_result }) => tool_result) || !stopWhen(entries)) continue
      stopped = true
      void cli.stop()
    }
    const exit = await cli.exited
    if (!signal.aborted) await environment.pull(signal)
    return { exit: { ...exit, stdout: Buffer.concat(printed) }, stopped }
  } finally {
    signal.removeEventListener('abort', cli.stop)
  }
}
