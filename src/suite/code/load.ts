// Cases and rows from a .ts or .js file. What it exports is data, and is checked like YAML.
import { existsSync } from 'node:fs'
import { basename, join, normalize } from 'node:path'
import { isWithin } from '../../system/confine.js'
import { startDeadline, within } from '../../system/deadline.js'
import { messageOf } from '../../system/errors.js'
import { isFile } from '../../system/files.js'
import { isObject, parseJsonOrUndefined } from '../../system/json.js'
import { hostScript } from '../../system/library.js'
import { LIMITS } from '../../system/limits.js'
import type { Place } from '../../system/place.js'
import { exitCodeOf, ProcessScope } from '../../system/processes.js'
import { decode } from '../../system/text.js'
import type { LoadContext } from '../context.js'
import { pathsReachedFrom } from '../depends/named-files.js'
import { isImposed } from '../isolation/variables.js'
import { Placed } from '../yaml/build.js'
import { readYamlText, startOfFile } from '../yaml/document.js'
import type { CodeAnswer, CodeRequest } from './host.js'

const CONFIGS = ['vitest', 'vite'].flatMap((name) =>
  ['ts', 'mts', 'cts', 'js', 'mjs', 'cjs'].map((ending) => `${name}.config.${ending}`),
)

export interface CodeList {
  items: Placed[]
  /** The files that the code imports or names. A change to one may change the list. */
  imports: string[]
}

export function isCode(file: string): boolean {
  return /\.(m?[jt]s|[jt]sx)$/.test(file) && !/\.d\.m?ts$/.test(file)
}

async function ask({ projectRoot: root, env }: LoadContext, file: string): Promise<CodeAnswer> {
  const host = hostScript('code-host.js')
  const request: CodeRequest = {
    file,
    root,
    config: CONFIGS.map((name) => join(root, name)).find(existsSync),
  }
  const args = [host, JSON.stringify(request)]
  const command = { command: process.execPath, args, cwd: root, env, maxStdoutBytes: LIMITS.resultBytes }
  const scope = new ProcessScope()
  const limit = { seconds: LIMITS.codeSeconds, key: 'the limit for cases and rows from code' }
  return within(startDeadline(limit), new AbortController().signal, async (signal) => {
    const exit = await scope.run(command, signal)
    const code = exitCodeOf(command, exit, signal)
    const printed = decode(exit.stdout)
    const answer = parseJsonOrUndefined(printed.slice(printed.lastIndexOf('\n') + 1))
    if (isObject(answer) && ('imports' in answer || 'thrown' in answer))
      return answer as unknown as CodeAnswer
    const said = decode(exit.stderr).trim()
    throw new Error(`it ended with exit code ${code} before it gave its list${said && `:\n${said}`}`)
  }).finally(() => scope.close())
}

/** An item that is written out in the file is placed at its `id`, and one that is computed at the top. */
function placesIn(file: string, source: string): (item: unknown) => Place {
  const lineOfId = new Map<string, number>()
  for (const [index, line] of source.split('\n').entries())
    for (const [, , id = ''] of line.matchAll(/\bid['"]?:\s*(['"`]?)([^'"`,}\n]+?)\1\s*[,}]/g))
      lineOfId.set(id, index + 1)
  return (item) => ({ file, line: (isObject(item) && lineOfId.get(String(item.id))) || 1, column: 1 })
}

/** `listedAt` is where the suite names the file. */
export async function readCode(
  context: LoadContext,
  file: string,
  listedAt: Place,
): Promise<CodeList | undefined> {
  const { diagnostics, options, projectRoot, skillRoot } = context
  if (isImposed(options)) {
    const message = `${basename(file)} would run on this machine, outside the environment, and is refused under --environment ${options.environment}: save its list as JSON or YAML`
    return void diagnostics.error(listedAt, message)
  }
  const source = readYamlText(file, diagnostics)
  if (source === undefined) return undefined
  const answer = await ask(context, file).catch(
    (error: unknown): CodeAnswer => ({ thrown: { message: messageOf(error), stack: '' } }),
  )
  if ('thrown' in answer) {
    const { at = startOfFile(file), message } = answer.thrown
    return void diagnostics.error(at, `${basename(file)} gave no list: ${message}`)
  }
  if (!Array.isArray(answer.data) || answer.data.length === 0) {
    const message = 'its default export must be a list with something in it, or a function that returns one'
    return void diagnostics.error(startOfFile(file), `${basename(file)} gave no list: ${message}`)
  }
  const isOwn = (path: string): boolean => !path.includes('node_modules') && isFile(path)
  const isNear = (path: string): boolean =>
    isOwn(path) && (isWithin(projectRoot, path) || isWithin(skillRoot, path))
  const imported = answer.imports.map((path) => normalize(path)).filter(isOwn)
  const placeOf = placesIn(file, source)
  return {
    items: answer.data.map((item) => new Placed(item, placeOf(item))),
    imports: pathsReachedFrom([file, ...imported], [projectRoot, skillRoot], isNear),
  }
}
