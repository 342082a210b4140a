import { readFileSync, statSync } from 'node:fs'
import { isUtf8Text } from '../../system/utf8.js'

/** False also for a file that cannot be read, which is reported where it is needed. */
export function isMisencoded(file: string): boolean {
  try {
    return statSync(file).isFile() && !isUtf8Text(readFileSync(file))
  } catch {
    return false
  }
}
