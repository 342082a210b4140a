// Shares a page's room among its texts. Nothing is cut while all fit, and then the longest go first.

import { sum } from '../../system/collections.js'
import { count, plain, shorten } from '../../system/text.js'

/** In characters. A reply counts twice, since the page also holds it rendered. */
export const PAGE_ROOM = 10_000_000
const SHORTEST_CUT = 160
/** What an item costs beside its text. */
const ITEM_OVERHEAD = 40
const FEWEST_ITEMS = 6

export interface Item {
  text: string
  kind?: string
  label?: string
  isCut?: boolean
}

/** A claim of `weight` 2 gets twice the share of one of weight 1. */
export interface Claim {
  size: number
  weight: number
}

/** The largest share for each unit of weight at which the claims fit. Infinite when they fit whole. */
export function fairShare(claims: Claim[], room: number): number {
  let left = room
  let weights = sum(claims.map(({ weight }) => weight))
  for (const { size, weight } of claims.toSorted((a, b) => a.size / a.weight - b.size / b.weight)) {
    if (size / weight > left / weights) return Math.max(0, left / weights)
    left -= size
    weights -= weight
  }
  return Number.POSITIVE_INFINITY
}

const copiesOf = ({ kind }: Item): number => (kind === 'agent' ? 2 : 1)
const overheadOf = ({ label = '' }: Item): number => ITEM_OVERHEAD + label.length

export function sizeOf(items: Item[]): number {
  return sum(items.map((item) => overheadOf(item) + copiesOf(item) * item.text.length))
}

/** The start and the end of a text that is longer than `length`. */
export function clip(text: string, length: number): string {
  if (text.length <= length) return plain(text)
  const half = Math.floor(length / 2)
  const gap = `[${count(text.length - 2 * half, 'character')} not shown]`
  return plain(`${shorten(text, half)}\n${gap}\n${shorten(text, half, 'end')}`)
}

/** How many of the items can stay in `room`, with their texts cut as far as they go. */
export function itemsThatFit(items: Item[], room: number): number {
  const least = sizeOf(items.map((item) => ({ ...item, text: item.text.slice(0, SHORTEST_CUT) })))
  return least <= room ? items.length : Math.max(FEWEST_ITEMS, Math.floor((items.length * room) / least))
}

/** Cuts the longest texts, all to one length, until the items fit in `room` together. */
export function fit<T extends Item>(items: T[], room: number): T[] {
  const claims = items.map((item) => ({ size: copiesOf(item) * item.text.length, weight: copiesOf(item) }))
  const overhead = sum(items.map((item) => overheadOf(item)))
  const longest = Math.max(SHORTEST_CUT, fairShare(claims, room - overhead))
  return items.map((item) => ({
    ...item,
    text: clip(item.text, longest),
    isCut: item.isCut || item.text.length > longest || undefined,
  }))
}
