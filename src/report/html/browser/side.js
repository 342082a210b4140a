// One side of a case, which is a variant or a run, with a way to each of its trials.
import { attemptView } from './attempt.js'
import { badge, button, div, element, sign, span, tag } from './dom.js'

function trialButton({ trial, status }, choose) {
  const properties = { value: trial, ariaLabel: `Trial ${trial}: ${status}`, onclick: () => choose(trial) }
  return button(properties, sign(status), String(trial))
}

function faultView({ text, status, trials }) {
  const where = `${trials.length > 1 ? 'trials' : 'trial'} ${trials.join(', ')}`
  return element(
    'li',
    {},
    sign(status === 'PASS' ? 'SKIP' : status),
    div('', status === 'PASS' && 'passed, although ', text, ' ', span('muted', `(${where})`)),
  )
}

/** Returns the side's element, and a function that shows the trial which an address names. */
export function sideView(side, each, choose) {
  const { name, status, marks, spent, statistics, faults, attempts } = side
  const buttons = attempts.length > 1 ? attempts.map((attempt) => trialButton(attempt, choose)) : []
  const holder = div('')
  const node = element(
    'section',
    { className: 'variant' },
    // A side with no name is the only one, and the case's line has said all this.
    name &&
      element(
        'h3',
        {},
        name,
        badge({ text: status, tone: status }),
        marks.map(tag),
        span('muted small', spent),
      ),
    faults.length > 0 && element('ul', { className: 'faults' }, faults.map(faultView)),
    buttons.length > 0 &&
      element('div', { className: 'trials', role: 'group', ariaLabel: 'Trials' }, buttons),
    statistics &&
      element('details', { className: 'muted small' }, element('summary', {}, 'Statistics'), statistics),
    holder,
  )
  let current
  function show(view) {
    const numbered = (number) => attempts.find(({ trial }) => trial === Number(number))
    const attempt = numbered(view[side.key]) ?? numbered(side.firstShown)
    if (attempt === current) return
    current = attempt
    for (const node of buttons) node.ariaPressed = String(Number(node.value) === attempt.trial)
    holder.replaceChildren(attemptView(attempt, side, each))
  }
  return { node, show }
}
