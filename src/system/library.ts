import { createRequire } from 'node:module'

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
