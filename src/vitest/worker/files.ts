// Hears which files the user's code opens, so that an edit to one makes the agent's recordings stale.
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { dirname, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

export type NoteFile = (file: string, wasWritten: boolean) => void

/** A job may be the first to load a part of this bundle. */
const OWN_FOLDER = dirname(fileURLToPath(import.meta.url))
const READERS = ['readFile', 'open', 'readdir', 'opendir']
const WRITERS = ['writeFile', 'appendFile']

function pathOf(given: unknown): string | undefined {
  if (typeof given === 'string') return resolve(given)
  return given instanceof URL && given.protocol === 'file:' ? fileURLToPath(given) : undefined
}

function opensToWrite(flags: unknown): boolean {
  if (typeof flags === 'number') return (flags & (fs.constants.O_WRONLY | fs.constants.O_RDWR)) !== 0
  return typeof flags === 'string' && /[wa+]/.test(flags)
}

/** `listener` gives the one to tell, if the code that is running has one. Streams go through `open` too. */
export function hearFiles(listener: () => NoteFile | undefined): void {
  for (const name of [...READERS, ...WRITERS, 'rename']) {
    for (const [owner, key] of [
      [fs, name],
      [fs, `${name}Sync`],
      [fs.promises, name],
    ] as const) {
      const apply = (original: (...args: unknown[]) => unknown, self: unknown, args: unknown[]): unknown => {
        const note = listener()
        const file = note && pathOf(args[name === 'rename' ? 1 : 0])
        if (file && !file.startsWith(OWN_FOLDER))
          note(file, name === 'open' ? opensToWrite(args[1]) : !READERS.includes(name))
        return original.apply(self, args)
      }
      Reflect.set(owner, key, new Proxy(Reflect.get(owner, key), { apply }))
    }
  }
  // An optional file that is not there today may be there tomorrow.
  const { existsSync } = fs
  fs.existsSync = (path) => {
    const exists = existsSync(path)
    const note = exists ? undefined : listener()
    const file = note && pathOf(path)
    if (file) note(file, false)
    return exists
  }
  syncBuiltinESMExports()
}
