import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'

const require = createRequire(import.meta.url)
const provided = new Map<string, unknown>()

/** Loads a library on first use, since most runs need few of them. */
export function library<Exports>(name: string): Exports {
  return (provided.get(name) ?? require(name)) as Exports
}

/** A program that is copied to where no package is installed brings its libraries with it. */
export function provideLibrary(name: string, exports: unknown): void {
  provided.set(name, exports)
}

/** Gives the path of a script that is built beside the process host, to run in a process or a thread of its own. */
export function hostScript(name: string): string {
  return join(dirname(require.resolve('#process-host')), name)
}
