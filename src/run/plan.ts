// From options as the user gave them to what loading and running need.

import { resolve } from 'node:path'
import type { Options } from '../options/options.js'
import { DEFAULT_OUTPUT, type OutputLocation } from '../results/store/run-folder.js'
import type { LoadRequest } from '../suite/context.js'
import type { Suite } from '../suite/types.js'

/** Everything needed to run a suite. */
export interface RunPlan {
  suite: Suite
  /** The name of the Vitest project. */
  project: string
  options: Options
  /** What the suite was loaded for, with which it is loaded again at a git ref. */
  request: LoadRequest
  output: OutputLocation
  /** The private temporary folder of the whole run. */
  scratch: string
  /** The cases to replay although `options.replay` is not set. */
  replayIds?: ReadonlySet<string>
  /** The run is a shard whose blob report will be merged with the others'. */
  awaitsMerge?: boolean
}

const PATH_OPTIONS = ['outputDir', 'eventLog', 'engineConfig', 'judgeEngineConfig'] as const

export function withAbsolutePaths(options: Options, base: string): Options {
  const paths = PATH_OPTIONS.flatMap((name) => (options[name] ? [[name, resolve(base, options[name])]] : []))
  return { ...options, ...Object.fromEntries(paths) }
}

export function outputLocation(
  { projectRoot, options }: Pick<LoadRequest, 'projectRoot' | 'options'>,
  direct = false,
): OutputLocation {
  const isDefault = !options.outputDir
  return {
    folder: options.outputDir ?? resolve(projectRoot, DEFAULT_OUTPUT),
    direct: direct && !isDefault,
    isDefault,
  }
}

/** `otherOutputs` are the files that the test runner itself writes. */
export function loadRequest(
  projectRoot: string,
  given: Options,
  env: Record<string, string>,
  otherOutputs: string[] = [],
): LoadRequest {
  const options = withAbsolutePaths(given, projectRoot)
  return {
    projectRoot,
    options,
    env,
    outputs: [
      outputLocation({ projectRoot, options }).folder,
      ...(options.eventLog ? [options.eventLog] : []),
      ...otherOutputs,
    ],
  }
}
