import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { onTestFinished } from 'vitest'

export const link = (target) => (path) => fs.symlinkSync(target, path)
export const fifo = (path) => execFileSync('mkfifo', [path])

/** Each entry is a file's content, or a function such as `link(...)` or `fifo` that makes it. */
export function plant(folder, entries) {
  for (const [name, content] of Object.entries(entries)) {
    const path = join(folder, name)
    fs.mkdirSync(dirname(path), { recursive: true })
    if (typeof content === 'function') content(path)
    else fs.writeFileSync(path, content)
  }
}

/** The real path of a folder with these entries, removed when the test ends. */
export function temporaryFolder(entries = {}) {
  const folder = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'evalcase-test-')))
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true }))
  plant(folder, entries)
  return folder
}
