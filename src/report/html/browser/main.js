// Joins the address, the controls and the keys to what the page shows.
import { listPart, readAddress, writeAddress } from './address.js'
import { byId, suitesById } from './dom.js'
import { watchLabels } from './labels.js'
import { CaseList } from './list.js'
import { saveNotes, watchNotes } from './notes.js'

const list = new CaseList({
  go,
  jump,
  change: (part) => go({ ...readAddress(), ...part }),
  onNote: () => list.refresh(),
})

function showAddress() {
  const view = readAddress()
  if (!suitesById.has(view.suite)) view.suite = undefined
  const overviews = document.querySelectorAll('[data-suite]')
  for (const overview of overviews) overview.hidden = overview.dataset.suite !== (view.suite ?? '')
  byId('search').value = view.q ?? ''
  if (byId('suite')) byId('suite').value = view.suite ?? ''
  list.show(view)
}

function go(view, options) {
  writeAddress(view, options)
  showAddress()
}

function revealOpenCase() {
  const summary = document.querySelector('.case[open] > summary')
  summary?.scrollIntoView()
  summary?.focus({ preventScroll: true })
  return summary
}

/** With no case left open, the list is shown around the one that was. */
function jump(view) {
  const left = document.querySelector('.case[open] > summary')
  go(view)
  if (revealOpenCase()) return
  left.scrollIntoView({ block: 'center' })
  left.focus({ preventScroll: true })
}

function onKey(event) {
  if (event.target.matches('input, textarea, select') || event.ctrlKey || event.metaKey || event.altKey)
    return
  if (!['/', 'j', 'k'].includes(event.key)) return
  event.preventDefault()
  if (event.key === '/') return byId('search').focus()
  const current = event.target.closest('.case')
  const neighbour = () =>
    event.key === 'j' ? (current.nextSibling ?? list.showMore()) : current.previousSibling
  const next = current ? neighbour() : byId('cases').firstChild
  next?.firstChild.focus()
}

/** On a narrow screen the summaries fold away, so that the cases come first. */
function foldSummaries({ matches }) {
  for (const summary of document.querySelectorAll('.overview')) summary.open = !matches
}

byId('search').addEventListener('input', ({ target }) => {
  const view = readAddress()
  // A query is one step for Back, however many keys it took.
  go({ ...listPart(view), q: target.value }, { replace: Boolean(view.q && target.value && !view.case) })
})
byId('suite')?.addEventListener('change', ({ target }) =>
  go({ ...listPart(readAddress()), suite: target.value }),
)
byId('more').addEventListener('click', () => list.showMore().firstChild.focus())
byId('save')?.addEventListener('click', saveNotes)
document.addEventListener('keydown', onKey)
window.addEventListener('hashchange', () => {
  const suiteBefore = byId('suite')?.value
  showAddress()
  if (!revealOpenCase() && byId('suite')?.value !== suiteBefore) window.scrollTo(0, 0)
})
// The list is far below a confusion matrix, and a cell that is already chosen changes no address.
document.addEventListener('click', ({ target }) => {
  if (target.closest('a[href*="&filter="]')) setTimeout(() => byId('filters').scrollIntoView())
})
watchLabels()
watchNotes(() => list.refresh())

const narrow = matchMedia('(max-width: 760px)')
narrow.addEventListener('change', foldSummaries)
foldSummaries(narrow)
showAddress()
revealOpenCase()
