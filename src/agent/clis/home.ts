// Keeps the user's own skills, settings and instructions from a CLI, and leaves it the user's login.
import fs from 'node:fs'
import { homedir } from 'node:os'
import { basename, join } from 'node:path'
import { parseJSONC } from 'confbox/jsonc'
import { parseTOML } from 'confbox/toml'
import { AGENTS_FOLDERS } from '../../suite/engine/names.js'
import { ExecutionError, messageOf } from '../../system/errors.js'
import { namesIn } from '../../system/files.js'
import { isObject, type JsonObject } from '../../system/json.js'
import { decode } from '../../system/text.js'

export const homeIn = (env: Record<string, string>): string => env.HOME || homedir()

/** Gives those of `keys` that the user's settings files have. A later file wins, and a missing one is passed over. */
export function readSettings(files: (string | undefined)[], keys: string[]): JsonObject {
  const entries = files.flatMap((file) => {
    if (!file || !fs.existsSync(file)) return []
    try {
      const text = decode(fs.readFileSync(file))
      const settings = file.endsWith('.toml')
        ? parseTOML(text)
        : parseJSONC(text.trim() || '{}', { allowTrailingComma: true })
      return isObject(settings) ? Object.entries(settings as JsonObject) : []
    } catch (error) {
      // The rest of a parser's message quotes the file, which may hold a key.
      const message = `${file} may say how you log in, and cannot be read: ${messageOf(error).split(/[\n,]/)[0]}`
      throw new ExecutionError(message, { kind: 'permanent' })
    }
  })
  return Object.fromEntries(entries.filter(([key]) => keys.includes(key)))
}

function link(target: string, path: string): void {
  if (process.platform !== 'win32') fs.symlinkSync(target, path)
  // Windows makes only these two kinds of link without a privilege.
  else if (fs.statSync(target).isDirectory()) fs.symlinkSync(target, path, 'junction')
  else fs.linkSync(target, path)
}

/** Stands in for the user's folders during one session, for a CLI that has no switch to leave the user's settings out. */
export class StandInHome {
  readonly #logins: { original: string; path: string }[] = []

  /** `root` is a new private folder. */
  constructor(
    private readonly root: string,
    private readonly env: Record<string, string>,
  ) {}

  /** Makes a folder with these files in it. */
  folder(name: string, files: Record<string, string> = {}): string {
    const folder = join(this.root, name)
    fs.mkdirSync(folder, { recursive: true })
    for (const [file, text] of Object.entries(files))
      fs.writeFileSync(join(folder, file), text, { mode: 0o600 })
    return folder
  }

  /** Makes a folder of links to all that `original` holds but `hidden`, so that git, ssh and the like work as before. */
  mirror(name: string, original: string, hidden: string[]): string {
    const folder = this.folder(name)
    for (const entry of namesIn(original))
      if (!hidden.includes(entry)) link(join(original, entry), join(folder, entry))
    return folder
  }

  /** The variables that name a home with no agent's folder in it. */
  variables(): Record<string, string> {
    const home = this.mirror('home', homeIn(this.env), [
      ...AGENTS_FOLDERS,
      'AGENTS.md',
      'CLAUDE.md',
      'QWEN.md',
    ])
    return { HOME: home, ...(process.platform === 'win32' && { USERPROFILE: home }) }
  }

  /** Links to the files that hold a login, which is never copied: a CLI that renews it makes the old one void. */
  lendLogin(originals: string[], folder: string): void {
    for (const original of originals.filter((file) => fs.existsSync(file))) {
      const path = join(folder, basename(original))
      link(original, path)
      this.#logins.push({ original, path })
    }
  }

  /** A CLI may renew a login by putting a new file in place of the link, and the user needs that file. */
  returnLogins(): void {
    for (const { original, path } of this.#logins) {
      const renewed = fs.lstatSync(path, { throwIfNoEntry: false })
      const known = fs.statSync(original, { throwIfNoEntry: false })
      if (renewed?.isFile() && known && renewed.mtimeMs > known.mtimeMs) fs.copyFileSync(path, original)
    }
  }
}
