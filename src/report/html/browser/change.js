// What moved between the two sides of a case: its checks, its task and its reply.
import { div, element, span, tag } from './dom.js'

const DIFF_TAGS = { same: 'span', removed: 'del', added: 'ins', gap: 'i' }

const MESSAGE_MARKS = {
  new: { text: 'new', tone: 'FAIL' },
  gone: { text: 'gone', tone: 'PASS' },
  both: { text: 'in both' },
}

function checkRow({ text, trend, before, after, messages }) {
  const lines = messages.map((message) =>
    div('message', tag(MESSAGE_MARKS[message.state]), span('', message.text)),
  )
  const cells = [[div('muted small', text), lines], before, span(`toned ${trend}`, after)]
  return element(
    'tr',
    {},
    cells.map((cell) => element('td', {}, cell)),
  )
}

function checkTable({ checks, names }) {
  const head = ['Check', ...names.map((name) => `Held ${name}`)].map((text) =>
    element('th', { scope: 'col' }, text),
  )
  return element(
    'table',
    { className: 'changed-checks' },
    element('thead', {}, element('tr', {}, head)),
    element('tbody', {}, checks.map(checkRow)),
  )
}

function diffView({ title, parts, remark }) {
  const pieces = parts.map(([kind, text]) => element(DIFF_TAGS[kind], {}, text))
  return [
    element('h4', {}, title),
    remark && element('p', { className: 'muted small' }, remark),
    parts.length > 0 && element('pre', { className: 'diff' }, pieces),
  ]
}

export function changeView(change) {
  const checks = change.checks.length > 0 && [element('h4', {}, 'Checks that changed'), checkTable(change)]
  return div('change', checks, change.diffs.map(diffView))
}
