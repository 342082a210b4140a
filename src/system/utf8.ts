import { isUtf8 } from 'node:buffer'

export const NOT_UTF8 = 'is not UTF-8 text: save it as UTF-8'

/** UTF-16 without a byte order mark can be valid UTF-8, but for its NULs. */
export function isUtf8Text(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.includes(0)
}
