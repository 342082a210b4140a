// A case's line in the list, which opens to its sides and its note.
import { casePart, isOpenIn, listPart } from './address.js'
import { changeView } from './change.js'
import { badge, button, data, div, element, span, suitesById, tag } from './dom.js'
import { hasNote, noteEditor } from './notes.js'
import { hitsOf, hitView, marked, wordsOf } from './search.js'
import { sideView } from './side.js'

/** The address of an open case, at the trials in which the search found it. */
function openView(each, listed) {
  const trials = hitsOf(each, wordsOf(listed.q)).map(({ trial }) => trial)
  return { ...listPart(listed), ...casePart(each, listed), ...Object.assign({}, ...trials.reverse()) }
}

/** It stays on the screen however long the case is. */
function caseSteps([previous, next], listed, { jump }) {
  const stepTo = (other, text) =>
    button({ disabled: !other, onclick: () => jump(openView(other, listed)) }, text)
  return element(
    'nav',
    { ariaLabel: 'Cases' },
    stepTo(previous, '‹ Previous'),
    button({ onclick: () => jump(listPart(listed)) }, 'Back to the list'),
    stepTo(next, 'Next ›'),
  )
}

function caseBody(each, steps, { change, onNote }) {
  const sides = each.sides.map((side) =>
    sideView(side, each, (trial) => change({ [side.key]: String(trial) })),
  )
  const node = div(
    'body',
    each.facts.map(({ label, text }) => element('p', { className: 'fact small' }, `${label}: ${text}`)),
    each.change && changeView(each.change),
    div(
      'variants',
      sides.map(({ node }) => node),
    ),
    data.feedback && noteEditor(each, onNote),
    steps,
  )
  return { node, sides }
}

/** `actions` has `go`, to another view; `jump`, which also scrolls there; `change`, for a part of this one; and `onNote`. */
export function caseRow(each, neighbours, listed, actions) {
  const words = wordsOf(listed.q)
  const hits = hitsOf(each, words)
  const noted = tag({ text: 'note', tone: 'noted' })
  const summary = element(
    'summary',
    {},
    badge(each.badge),
    span(
      'name',
      data.suites.length > 1 && !listed.suite && span('suite', suitesById.get(each.suite).title),
      element('b', {}, marked(each.id, words)),
      ' ',
      marked(each.title, words),
      each.why.map((line) => span('why', line)),
      hits.map((hit) => hitView(hit, words)),
    ),
    span('marks', noted, each.marks.map(tag), each.spent && span('spent muted small', each.spent)),
  )
  const node = element('details', { className: 'case' }, summary)
  let body

  summary.addEventListener('click', (event) => {
    event.preventDefault()
    const top = summary.getBoundingClientRect().top
    actions.go(node.open ? listPart(listed) : openView(each, listed))
    // Closing the case above would move this one from under the pointer.
    window.scrollBy(0, summary.getBoundingClientRect().top - top)
  })

  function show(view) {
    noted.hidden = !hasNote(each)
    node.open = isOpenIn(view, each)
    if (node.open) {
      body ??= caseBody(each, caseSteps(neighbours, listed, actions), actions)
      if (!body.node.isConnected) node.append(body.node)
      for (const side of body.sides) side.show(view)
    } else {
      body?.node.remove()
      body = undefined
    }
  }
  return { node, show }
}
