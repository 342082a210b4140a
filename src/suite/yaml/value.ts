import type { Located, Place } from '../../system/place.js'
import type { Slip } from './slips.js'

type Child<S, K extends keyof S> = undefined extends S[K] ? Value<NonNullable<S[K]>> | undefined : Value<S[K]>

const NONE: readonly never[] = []

export interface Extra extends Located<string> {
  /** The keys under it. */
  inner: string[]
}

/**
 * A valid value from a YAML file that knows its place, as do all the values inside it.
 *
 * The reader reports an invalid value and leaves it out. A loader must not then report it as missing, so it asks
 * `lacks` for what was never written, and `isFaulty` or `damaged` before it judges what may be incomplete.
 */
export class Value<T = unknown> implements Located<T> {
  /** The key that holds the value, or the value itself in a list. */
  keyAt: Place
  /** Keys that the schema does not know, where that is not an error by itself. */
  extras: readonly Extra[] = NONE
  /** A scalar as it was typed, where the schema takes any value. */
  spelling?: string
  /** What a text in a check was probably meant to be. It is null when it is meant exactly as it is. */
  slip?: Slip | null
  #reported: readonly string[] | undefined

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
    return keys.every((key) => !this.children?.has(key) && !this.#reported?.includes(key))
  }

  /** Records that an entry or an item was reported and left out, with the keys that it had or was meant to have. */
  markReported(...keys: string[]): void {
    this.#reported = [...(this.#reported ?? []), ...keys]
  }

  /** Whether one of its own entries or items was left out. */
  get hasGaps(): boolean {
    return this.#reported !== undefined
  }

  /** Whether something was left out at any depth. */
  get damaged(): boolean {
    if (this.hasGaps) return true
    for (const child of this.children?.values() ?? []) if (child.damaged) return true
    return false
  }

  /** Whether the key's value, or something inside it, was left out. */
  isFaulty<S>(this: Value<S>, key: keyof S & string): boolean {
    return this.children?.get(key)?.damaged ?? !this.lacks(key)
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
