// The list of cases and its controls, as an address asks for them.
import { isOpenIn, listPart } from './address.js'
import { caseRow } from './case.js'
import { button, byId, data, span } from './dom.js'
import { hasNote } from './notes.js'
import { highlight, holdsAll, wordsOf } from './search.js'

const PAGE_SIZE = 200
const FILTERS = ['All', ...data.filters, 'Noted']

/** The cells of a confusion matrix are filters too, and one has a button only while it is chosen. */
const CELLS = new Set(data.cases.flatMap((each) => each.filters.filter((name) => !FILTERS.includes(name))))

function isIn(filter, each) {
  if (filter === 'Noted') return hasNote(each)
  return filter === 'All' || each.filters.includes(filter)
}

export class CaseList {
  #actions
  #view = {}
  #listed
  /** The cases of the suite that hold the query, whatever the filter. */
  #found = []
  #matching = []
  #rows = []
  #cellButton

  constructor(actions) {
    this.#actions = actions
    byId('filters').append(...FILTERS.map((name) => this.#filterButton(name)))
  }

  #filterButton(name) {
    const onclick = () => this.#actions.go({ ...listPart(this.#view), filter: name === 'All' ? '' : name })
    return button({ name, onclick }, `${name} `, span('total'))
  }

  get #filter() {
    return FILTERS.includes(this.#view.filter) || CELLS.has(this.#view.filter) ? this.#view.filter : 'All'
  }

  show(view) {
    this.#view = view
    const listed = JSON.stringify(listPart(view))
    const isOpen = (each) => isOpenIn(view, each)
    if (listed !== this.#listed || (data.cases.some(isOpen) && !this.#matching.some(isOpen))) this.#fill()
    this.#listed = listed
    const open = this.#matching.findIndex(isOpen)
    while (open >= this.#rows.length) this.showMore()
    this.refresh()
  }

  #fill() {
    const { suite, q } = this.#view
    const words = wordsOf(q)
    this.#cellButton?.remove()
    this.#cellButton = CELLS.has(this.#filter) ? this.#filterButton(this.#filter) : undefined
    if (this.#cellButton) byId('filters').append(this.#cellButton)
    this.#found = data.cases.filter((each) => (!suite || each.suite === suite) && holdsAll(each, words))
    const matching = new Set(this.#found.filter((each) => isIn(this.#filter, each)))
    // An address opens its case even when the filter would hide it, as Noted does in another reader's browser.
    this.#matching = data.cases.filter((each) => matching.has(each) || isOpenIn(this.#view, each))
    this.#rows = []
    byId('cases').replaceChildren()
    this.showMore()
  }

  /** Returns the first element that it added. */
  showMore() {
    const total = this.#matching.length
    const first = this.#rows.length
    const added = this.#matching.slice(first, first + PAGE_SIZE).map((each, index) => {
      const neighbours = [-1, 1].map((step) => this.#matching[first + index + step])
      return caseRow(each, neighbours, this.#view, this.#actions)
    })
    for (const row of added) row.show(this.#view)
    this.#rows.push(...added)
    byId('cases').append(...added.map(({ node }) => node))
    byId('more').hidden = this.#rows.length === total
    const none = data.cases.length > 0 ? 'No case matches' : 'No case to show'
    byId('shown').textContent = total > 0 ? `${this.#rows.length} of ${total} shown` : none
    return added[0]?.node
  }

  /** Brings the rows and the counts up to date, and keeps the list as it is. */
  refresh() {
    for (const row of this.#rows) row.show(this.#view)
    for (const each of byId('filters').children) {
      const total = this.#found.filter((found) => isIn(each.name, found)).length
      each.lastChild.textContent = total
      each.hidden = total === 0 && each.name !== this.#filter && each.name !== 'All'
      each.ariaPressed = String(each.name === this.#filter)
    }
    highlight(document.querySelector('.case[open] > .body'), wordsOf(this.#view.q))
  }
}
