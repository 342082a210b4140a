// A stored digest starts with the version of the way in which it was made.

/** Raise it when the same suite would get other digests, or every earlier run will look like a run before an edit. */
export const DIGEST_PREFIX = '2-'

export const versionOf = (digest: string): string | undefined => /^\d+-/.exec(digest)?.[0]

/** Digests of different versions differ whether or not anything was edited. */
export function areComparable(one: string, other: string): boolean {
  return versionOf(one) === versionOf(other)
}
