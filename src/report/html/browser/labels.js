// A reader's marks on a model judge's verdicts, saved as the labels that `evalcase calibrate` reads. A mark belongs to
// a reply and a criterion, and not to a run, so the marks of earlier runs are saved too.
import { button, byId, data, div, element, span, suitesById } from './dom.js'

const LABEL_PREFIX = 'evalcase label '

/** Marks that the browser refused to store, which last as long as the page. */
const unstoredLabels = new Map()
let hasUnsavedLabels = false

function caseLabelPrefix({ suite, id }) {
  const { name, path } = suitesById.get(suite)
  return `${LABEL_PREFIX}${JSON.stringify([name, path, id])}\n`
}

/** Maps each key to `true` or `false`, as text. It is read each time, since another tab may have added to it. */
function allLabels() {
  let stored = []
  try {
    stored = Object.entries(localStorage).filter(([key]) => key.startsWith(LABEL_PREFIX))
  } catch {
    // A browser may deny storage to a local file.
  }
  return new Map([...stored, ...unstoredLabels].filter(([, passed]) => passed))
}

function storeLabel(key, passed) {
  try {
    if (passed) localStorage.setItem(key, passed)
    else localStorage.removeItem(key)
    unstoredLabels.delete(key)
  } catch {
    unstoredLabels.set(key, passed)
    hasUnsavedLabels = true
  }
}

function labelRows() {
  const casesByPrefix = new Map(data.cases.map((each) => [caseLabelPrefix(each), each]))
  return [...allLabels()].sort().flatMap(([key, passed]) => {
    const [prefix, criterion, judged] = key.split('\n')
    const each = casesByPrefix.get(`${prefix}\n`)
    if (!each) return []
    const { name } = suitesById.get(each.suite)
    return { suite: name, case_id: each.id, criterion, passed: passed === 'true', ...JSON.parse(judged) }
  })
}

function showLabelCount() {
  const { length } = labelRows()
  byId('save-labels').hidden = length === 0
  byId('save-labels').textContent = `Save labels.jsonl (${length})`
}

/** `judged` is the reply that the check's verdict is on, as JSON. A second click takes a mark back. */
export function labelButtons(each, { criterion, state }, judged) {
  if (!data.feedback || !criterion || !judged) return false
  const key = `${caseLabelPrefix(each)}${criterion}\n${judged}`
  const show = () => {
    for (const node of buttons) node.ariaPressed = String(allLabels().get(key) === node.value)
  }
  const buttons = ['Right', 'Wrong'].map((word) => {
    const value = String((word === 'Right') === (state === 'PASS'))
    const onclick = () => {
      storeLabel(key, allLabels().get(key) === value ? '' : value)
      show()
      showLabelCount()
    }
    return button({ value, onclick }, word)
  })
  show()
  return div('labelling small', span('muted', 'The judge is'), buttons)
}

export function watchLabels() {
  if (!data.feedback) return
  byId('save-labels').addEventListener('click', () => {
    const lines = labelRows().map((row) => `${JSON.stringify(row)}\n`)
    const href = URL.createObjectURL(new Blob(lines, { type: 'application/jsonl' }))
    element('a', { href, download: 'labels.jsonl' }).click()
    hasUnsavedLabels = false
  })
  window.addEventListener('storage', showLabelCount)
  window.addEventListener('beforeunload', (event) => hasUnsavedLabels && event.preventDefault())
  showLabelCount()
}
