import fs from 'node:fs'
import { join } from 'node:path'
import { isWithin } from '../../system/confine.js'

/** Whether a real path is one that evalcase made to call the agent, or a folder round one with nothing else in it. */
export function isOwnPath(ownPaths: ReadonlySet<string>, path: string): boolean {
  if (![...ownPaths].some((own) => isWithin(path, own))) return false
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return ownPaths.has(path)
  return fs.readdirSync(path).every((name) => isOwnPath(ownPaths, join(path, name)))
}
