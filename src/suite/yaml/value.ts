import type { Located, Place } from '../../system/place.js'

type Child<S, K extends keyof S> = undefined extends S[K] ? Value<NonNullable<S[K]>> | undefined : Value<S[K]>

export const NONE: readonly never[] = []

export interface Extra extends Located<string> {
  /** The keys under it. */
  inner: string[]
}

/** A valid value from a YAML file that knows its place, as do all the values inside it. */
export class Value<T = unknown> implements Located<T> {
  /** The key that holds the value, or the value itself in a list. */
  keyAt: Place
  /** Something inside was invalid. It has been reported and left out, so its absence is no news. */
  damaged = false
  /** Keys that the schema does not know, where that is not an error by itself. */
  extras: readonly Extra[] = NONE
  /** Keys or indexes that were written, or misspelt, and have been reported and left out. */
  refused: readonly string[] = NONE

  constructor(
    readonly value: T,
    readonly at: Place,
    /** The way from the top of the file, as messages show it: `engine.custom.local.args[0]`. */
    readonly field: string,
    private readonly children?: Map<string, Value>,
  ) {
    this.keyAt = at
  }

  get<S, K extends keyof S & string>(this: Value<S>, key: K): Child<S, K> {
    return this.children?.get(key) as never
  }

  /** Whether none of the keys was written, rightly or wrongly. */
  lacks<S>(this: Value<S>, ...keys: (keyof S & string)[]): boolean {
    return keys.every((key) => !this.children?.has(key) && !this.refused.includes(key))
  }

  items<Item>(this: Value<Item[]>): Value<Item>[] {
    return [...(this.children?.values() ?? [])] as never
  }

  entries<S>(this: Value<S>): [key: keyof S & string, value: Value<NonNullable<S[keyof S]>>][] {
    return [...(this.children ?? [])] as never
  }

  /** The plain data, without the tree behind it. */
  located(): Located<T> {
    return { value: this.value, at: this.at }
  }

  /** The place of every value inside, by its path joined with slashes. */
  places(prefix = '', into: Record<string, Place> = {}): Record<string, Place> {
    for (const [key, child] of this.children ?? []) {
      into[prefix + key] = child.at
      child.places(`${prefix}${key}/`, into)
    }
    return into
  }
}
