// Finds the cases that hold every word of a query, and says where.
import { unescapedArguments } from './arguments.js'
import { data, element, span, suitesById } from './dom.js'
import { noteOf, notesOfOtherRuns } from './notes.js'

const SNIPPET = { before: 40, after: 120 }
const MOST_HIGHLIGHTS = 2000

export function wordsOf(query = '') {
  return query.toLowerCase().split(/\s+/).filter(Boolean)
}

function patternOf(words) {
  return new RegExp(words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|'), 'giu')
}

function attemptTexts({ problem, checks, steps, files }) {
  return [
    ...problem.map(({ label, text }) => [label, text]),
    ...checks.map(({ label, text, score = '' }) => ['check', `${label} ${score} ${text}`]),
    ...steps.flatMap((step) => [
      [step.label, unescapedArguments(step)],
      [step.label, step.text],
      [step.label, step.file?.name],
      ['tool', step.reported],
    ]),
    // The first file is the trial's own record, which every trial has.
    ...files.slice(1).flatMap(({ label, text }) => [
      ['file', label],
      [label, label && text],
    ]),
  ]
}

function sideFields(side, isAlone) {
  return side.attempts.flatMap((attempt) => {
    const place = [!isAlone && side.name, side.attempts.length > 1 && `trial ${attempt.trial}`]
    const trial = side.attempts.length > 1 ? { [side.key]: String(attempt.trial) } : {}
    return attemptTexts(attempt).map(([what, text]) => ({ where: [...place, what], text, trial }))
  })
}

/** A case's evidence, in the order in which a hit is worth showing. The page's own words are no part of it. */
function fixedFields(each) {
  const { name, path } = suitesById.get(each.suite)
  const fields = [
    { text: `${each.id} ${each.title}` },
    ...each.marks.flatMap(({ text, isTag }) => (isTag ? { where: ['tag'], text } : [])),
    ...each.facts.map(({ label, text }) => ({ where: [label], text })),
    ...each.sides.flatMap((side) => sideFields(side, each.sides.length === 1)),
    { where: ['suite'], text: data.suites.length > 1 && `${name} ${path}` },
  ]
  return fields.filter(({ text }) => text).map((field) => ({ ...field, lower: field.text.toLowerCase() }))
}

function fieldsOf(each) {
  each.fields ??= fixedFields(each)
  const notes = [noteOf(each), ...notesOfOtherRuns(each).map(({ text }) => text)].filter(Boolean)
  return [...each.fields, ...notes.map((text) => ({ where: ['note'], text, lower: text.toLowerCase() }))]
}

export function holdsAll(each, words) {
  if (words.length === 0) return true
  const fields = fieldsOf(each)
  return words.every((word) => fields.some(({ lower }) => lower.includes(word)))
}

/** One field that has all the words, or else the first field for each. */
export function hitsOf(each, words) {
  if (words.length === 0) return []
  const fields = fieldsOf(each)
  const whole = fields.find(({ lower }) => words.every((word) => lower.includes(word)))
  const hits = whole
    ? [whole]
    : words.flatMap((word) => fields.find(({ lower }) => lower.includes(word)) ?? [])
  return [...new Set(hits)].filter(({ where }) => where)
}

export function marked(text, words) {
  if (words.length === 0) return text
  const parts = text.split(new RegExp(`(${patternOf(words).source})`, 'iu'))
  return parts.map((part, index) => (index % 2 ? element('mark', {}, part) : part))
}

export function hitView({ where, text }, words) {
  const at = Math.max(0, text.search(patternOf(words)))
  const [start, end] = [Math.max(0, at - SNIPPET.before), at + SNIPPET.after]
  const snippet = `${start > 0 ? '…' : ''}${text.slice(start, end)}${end < text.length ? '…' : ''}`
  return span('hit', span('speaker', `${where.filter(Boolean).join(', ')}: `), marked(snippet, words))
}

/** Paints the words in an open case, without changing its elements. */
export function highlight(root, words) {
  CSS.highlights?.clear()
  if (!root || words.length === 0 || !CSS.highlights) return
  const found = new Highlight()
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT)
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    for (const { index, 0: word } of node.data.matchAll(patternOf(words))) {
      if (found.size === MOST_HIGHLIGHTS) break
      const range = {
        startContainer: node,
        startOffset: index,
        endContainer: node,
        endOffset: index + word.length,
      }
      found.add(new StaticRange(range))
    }
  }
  CSS.highlights.set('found', found)
}
