import { existsSync, readFileSync, statSync } from 'node:fs'
import { isUtf8Text } from '../system/utf8.js'

/** Whether there is such a file, and it is in another encoding than UTF-8. */
export function isMisencoded(file: string): boolean {
  return existsSync(file) && statSync(file).isFile() && !isUtf8Text(readFileSync(file))
}
