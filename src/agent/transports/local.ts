// The local transport: one process a call.
import { existsSync } from 'node:fs'
import { dirname, isAbsolute, resolve } from 'node:path'
import { localPath } from '../../environment/paths.js'
import type { LocalTransport } from '../../suite/engine/custom/types.js'
import type { CustomEngineConfig } from '../../suite/engine/types.js'
import type { Template } from '../../suite/template/parse.js'
import {
  confine,
  placeInside,
  readInside,
  statInside,
  vacateInside,
  writeInside,
} from '../../system/confine.js'
import {
  asExecutionError,
  ExecutionError,
  endOf,
  failureOf,
  messageOf,
  startOf,
} from '../../system/errors.js'
import { type Decoded, decodeText } from '../../system/http-body.js'
import { LIMITS } from '../../system/limits.js'
import { isPath } from '../../system/process-lookup.js'
import { type Command, exitCodeOf } from '../../system/processes.js'
import { decode } from '../../system/text.js'
import type { Attempt } from '../../workspace/attempt.js'
import type { Payload } from './payload.js'
import { defaultFiles, type Renderer } from './templates.js'

/** A relative command that is not in the working folder is the skill's, so that it also runs without the skill. */
export function locateCommand(command: string, cwd: string, skillRoot: string): string {
  if (isAbsolute(command) || !isPath(command) || existsSync(resolve(cwd, command))) return command
  return resolve(skillRoot, command)
}

/** Gives a path of the local workspace, which is where evalcase itself reads and writes. */
function renderPath(
  attempt: Attempt,
  render: Renderer,
  template: Template | undefined,
  fallback: string,
): string {
  if (!template) return fallback
  const path = localPath(attempt, render.visible(template)) || fallback
  try {
    return confine(attempt.workspace, path)
  } catch (error) {
    throw failureOf(template.field, error, template.at)
  }
}

function readOutputFile(workspace: string, file: string): Decoded {
  return statInside(workspace, file)
    ? decodeText(readInside(workspace, file, LIMITS.resultFileBytes))
    : { text: '' }
}

export async function sendLocal(
  config: CustomEngineConfig,
  local: LocalTransport,
  attempt: Attempt,
  withDefaultFiles: Renderer,
  signal: AbortSignal,
): Promise<Payload> {
  const { workspace } = attempt
  const defaults = defaultFiles(workspace)
  const input_file = renderPath(attempt, withDefaultFiles, local.inputFile, defaults.input_file)
  const output_file = renderPath(attempt, withDefaultFiles, local.outputFile, defaults.output_file)
  const render = withDefaultFiles.with({ input_file, output_file })
  const cwd = renderPath(attempt, render, local.cwd, workspace)
  const command: Command = {
    command: locateCommand(render.visible(local.command), cwd, String(render.values.skill_dir)),
    args: local.args.map((arg) => render.visible(arg)),
    cwd,
    env: { ...attempt.env, ...render.entries(config.env), PWD: cwd },
    maxStdoutBytes: LIMITS.resultBytes,
  }

  const readsFile = local.readsOutputFile && config.responseFormat !== 'text'
  if (readsFile) vacateInside(workspace, output_file)
  else placeInside(workspace, output_file)
  attempt.ownPaths.add(input_file).add(readsFile ? output_file : dirname(output_file))
  writeInside(workspace, input_file, JSON.stringify(render.values.session_input))

  const exit = await attempt.environment.run(command, signal)
  let written: Decoded = { text: '' }
  try {
    if (readsFile) written = readOutputFile(workspace, output_file)
  } catch (error) {
    const excerpts = [endOf('stderr', exit.stderr), startOf('stdout', exit.stdout)]
    if (!signal.aborted)
      throw new ExecutionError(`the output file cannot be read: ${messageOf(error)}`, { excerpts })
  }
  try {
    const processExitCode = exitCodeOf(command, exit, signal)
    const payload = written.text.trim()
      ? { ...written, source: 'output file' }
      : { ...decodeText(exit.stdout), source: 'stdout' }
    if (
      local.readsOutputFile &&
      !readsFile &&
      !payload.text.trim() &&
      statInside(workspace, output_file)?.size
    )
      throw new ExecutionError(
        'the command wrote its output file and printed nothing. With response_format: text, print the reply',
        { kind: 'permanent' },
      )
    if (readsFile && !payload.text.trim()) payload.source = 'output file or on stdout'
    return { ...payload, processExitCode, stderr: decode(exit.stderr) }
  } catch (error) {
    throw asExecutionError(error, {
      at: exit.startError && local.command.at,
      excerpts: [startOf('output file', written.text)],
    })
  }
}
