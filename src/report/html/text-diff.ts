// Two texts as one, with what was removed and added, within a bound on the time and the room that a page gives to it.
import { type Change, diffLines, diffWordsWithSpace } from 'diff'
import { count, plain } from '../../system/text.js'
import { clip } from './room.js'

const ONE_DIFF = { timeout: 1000, maxEditLength: 1000 }
const ALL_DIFFS = { milliseconds: 10_000, characters: 2_000_000 }
const LONGEST_PART = 20_000
/** How much of an unchanged stretch stays beside a change. */
const CONTEXT = 200
/** Below this share in common, a diff by words is confetti. */
const LEAST_LIKENESS = 0.4

export type DiffPart = [kind: 'same' | 'removed' | 'added' | 'gap', text: string]

export interface TextDiff {
  parts: DiffPart[]
  /** Why there are no parts. */
  remark?: string
}

function unchangedParts(text: string, isFirst: boolean, isLast: boolean): DiffPart[] {
  if (text.length <= 4 * CONTEXT) return [['same', text]]
  const [head, tail] = [isFirst ? '' : text.slice(0, CONTEXT), isLast ? '' : text.slice(-CONTEXT)]
  const gap = count(text.length - head.length - tail.length, 'unchanged character')
  return [
    ['same', plain(head)],
    ['gap', gap],
    ['same', plain(tail)],
  ]
}

function partsOf(changes: Change[]): DiffPart[] {
  return changes.flatMap(({ added, removed, value }, index): DiffPart[] =>
    added || removed
      ? [[added ? 'added' : 'removed', clip(value, LONGEST_PART)]]
      : unchangedParts(value, index === 0, index === changes.length - 1),
  )
}

function likeness(changes: Change[], before: string, after: string): number {
  const same = changes.reduce(
    (total, each) => total + (each.added || each.removed ? 0 : each.value.length),
    0,
  )
  return same / Math.max(1, Math.min(before.length, after.length))
}

/** Changes with only a space or a comma between them read better as one phrase removed and one added. */
function asPhrases(changes: Change[]): Change[] {
  const phrases: Change[] = []
  let [old, fresh] = ['', '']
  const endPhrase = (): void => {
    if (old) phrases.push({ value: old, count: 1, added: false, removed: true })
    if (fresh) phrases.push({ value: fresh, count: 1, added: true, removed: false })
    old = ''
    fresh = ''
  }
  for (const [index, change] of changes.entries()) {
    const { added, removed, value } = change
    const isBetween = index > 0 && index < changes.length - 1 && /^[^\n]{1,2}$/.test(value)
    if (added || removed || isBetween) {
      if (!added) old += value
      if (!removed) fresh += value
    } else {
      endPhrase()
      phrases.push(change)
    }
  }
  endPhrase()
  return phrases
}

function changesOf(before: string, after: string): Change[] | undefined {
  const byWords = diffWordsWithSpace(before, after, ONE_DIFF)
  if (byWords && likeness(byWords, before, after) >= LEAST_LIKENESS) return asPhrases(byWords)
  const ended = (text: string): string => (text === '' || text.endsWith('\n') ? text : `${text}\n`)
  return diffLines(ended(before), ended(after), ONE_DIFF)
}

/** Makes diffs until their time or their room is used up. */
export class Differ {
  #milliseconds = 0
  #characters = 0

  diff(old: string, fresh: string): TextDiff {
    const [before, after] = [plain(old), plain(fresh)]
    if (before === after)
      return {
        parts: [],
        remark: old === fresh ? 'No difference.' : 'Only line ends or unprintable characters differ.',
      }
    if (this.#milliseconds > ALL_DIFFS.milliseconds || this.#characters > ALL_DIFFS.characters)
      return { parts: [], remark: 'They differ, and the page has no time or room left for more diffs.' }
    const started = performance.now()
    const changes = changesOf(before, after)
    this.#milliseconds += performance.now() - started
    if (!changes) return { parts: [], remark: 'They differ in too many places for a diff.' }
    const parts = partsOf(changes)
    this.#characters += JSON.stringify(parts).length
    return { parts }
  }
}
