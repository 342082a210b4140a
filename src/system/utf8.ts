import { isUtf8 } from 'node:buffer'
import { readFileSync, statSync } from 'node:fs'

export const NOT_UTF8 = 'is not UTF-8 text: save it as UTF-8'

/** UTF-16 without a byte order mark can be valid UTF-8, but for its NULs. */
export function isUtf8Text(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.includes(0)
}

/** A file that cannot be read is not misencoded. That is reported where the file is needed. */
export function isMisencoded(file: string): boolean {
  try {
    return statSync(file).isFile() && !isUtf8Text(readFileSync(file))
  } catch {
    return false
  }
}
