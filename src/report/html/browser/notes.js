// Notes on cases. Each has its own entry in the browser's storage, so that one tab never writes over another's.
import { data, div, element, suitesById } from './dom.js'

const NOTE_PREFIX = 'evalcase note '

/** Notes that the browser refused to store, which last as long as the page. */
const unstored = new Map()
let hasUnsavedNotes = false
let storedNotes
/** By suite. Pages of version 0.1 kept all the notes of a run in one entry. */
let oldNotes

function readStorage() {
  const notesOfOldPage = ({ name, start_time }) =>
    new Map(JSON.parse(storedNotes.get(`evalcase notes ${name} ${start_time}`) ?? '[]'))
  storedNotes = new Map()
  oldNotes = new Map()
  try {
    storedNotes = new Map(Object.entries(localStorage))
    for (const suite of data.suites) oldNotes.set(suite.id, notesOfOldPage(suite))
  } catch {
    // A browser may deny storage to a local file. The editor says so once there is a note to keep.
  }
}

readStorage()

/** The start of a note's key in every run of the case's suite. */
function casePrefix({ suite, id }) {
  const { name, path } = suitesById.get(suite)
  return `${NOTE_PREFIX}${JSON.stringify([name, path, id])} `
}

const noteKey = (each) => casePrefix(each) + suitesById.get(each.suite).start_time

export function noteOf(each) {
  if (!data.feedback) return ''
  const key = noteKey(each)
  return unstored.get(key) ?? storedNotes.get(key) ?? oldNotes.get(each.suite)?.get(each.id) ?? ''
}

export const hasNote = (each) => noteOf(each).trim() !== ''

function storeNote(each, text) {
  const key = noteKey(each)
  try {
    localStorage.setItem(key, text)
    storedNotes.set(key, text)
    unstored.delete(key)
  } catch {
    unstored.set(key, text)
    hasUnsavedNotes = true
  }
}

/** A run writes over the page of the run before it, whose notes would otherwise be out of reach. */
export function notesOfOtherRuns(each) {
  if (!data.feedback || storedNotes.size === 0) return []
  const [prefix, own] = [casePrefix(each), noteKey(each)]
  return [...storedNotes]
    .filter(([key, text]) => key.startsWith(prefix) && key !== own && text.trim())
    .map(([key, text]) => ({ started: key.slice(prefix.length, prefix.length + 16).replace('T', ' '), text }))
}

export function noteEditor(each, onChange) {
  let known = noteOf(each)
  const area = element('textarea', {
    rows: 2,
    value: known,
    placeholder: 'What should the agent have done here?',
  })
  const warning = element('p', { className: 'small ERROR toned', role: 'alert' })
  area.addEventListener('input', () => {
    readStorage()
    // Another tab wrote this note and this one has not heard of it yet, so both texts stay.
    if (noteOf(each) !== known && hasNote(each)) area.value = `${noteOf(each)}\n\n${area.value}`
    known = area.value
    storeNote(each, known)
    warning.textContent = unstored.has(noteKey(each))
      ? 'This browser does not store the note. Save feedback.json before you close the page.'
      : ''
    onChange()
  })
  area.addEventListener('noteschange', () => {
    if (noteOf(each) === known) return
    known = noteOf(each)
    area.value = known
  })
  const others = notesOfOtherRuns(each).map(({ started, text }) =>
    div('step remark', div('speaker', `note on the run of ${started} UTC`), element('pre', {}, text)),
  )
  return div('', element('label', { className: 'note' }, 'Note', area), warning, others)
}

export function saveNotes() {
  readStorage()
  const notes = data.cases.filter(hasNote).map((each) => {
    const { name, path, start_time } = suitesById.get(each.suite)
    const suite = data.feedback.skill_name === undefined && { suite: name, eval_file: path, start_time }
    return { ...suite, case_id: each.id, note: noteOf(each) }
  })
  const file = new Blob([`${JSON.stringify({ ...data.feedback, notes }, null, 2)}\n`], {
    type: 'application/json',
  })
  element('a', { href: URL.createObjectURL(file), download: 'feedback.json' }).click()
  hasUnsavedNotes = false
}

/** Calls `onChange` when another tab may have written a note. */
export function watchNotes(onChange) {
  for (const type of ['storage', 'pageshow']) {
    window.addEventListener(type, () => {
      readStorage()
      document.querySelector('.note textarea')?.dispatchEvent(new Event('noteschange'))
      onChange()
    })
  }
  window.addEventListener('beforeunload', (event) => hasUnsavedNotes && event.preventDefault())
}
