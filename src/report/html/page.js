// Runs in report.html. All text reaches the page as text nodes, never as markup.
const PAGE_SIZE = 200
const SIGNS = { PASS: '✓', FAIL: '✗', ERROR: '!', SKIP: '–' }

const byId = (id) => document.getElementById(id)
const { run, cases } = JSON.parse(byId('data').textContent)
const storageKey = `evalcase notes ${run.skill_name} ${run.start_time}`
const notes = restoreNotes()
let notesAreAtRisk = false

const hasStatus = (status) => (each) => each.own?.status === status
const isPair = (own, baseline) => (each) => each.own?.status === own && each.baseline?.status === baseline
const FILTERS = {
  All: () => true,
  Failed: hasStatus('FAIL'),
  Errors: hasStatus('ERROR'),
  Flaky: ({ own }) => own?.flaky,
  Passed: hasStatus('PASS'),
  Skipped: hasStatus('SKIP'),
  Replayed: ({ own, baseline }) => own?.replayed || baseline?.replayed,
  'Skill helps': isPair('PASS', 'FAIL'),
  'Skill hurts': isPair('FAIL', 'PASS'),
  Noted: ({ id }) => notes.has(id),
}
let filter = 'All'
let matching = []

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties)
  node.append(...children.flat(Infinity).filter(Boolean))
  return node
}

const span = (className, ...children) => element('span', { className }, children)
const div = (className, ...children) => element('div', { className }, children)
const badge = (status) => span(`badge ${status}`, status)

/** A browser may deny storage to a local file, and the notes then last as long as the page. */
function restoreNotes() {
  try {
    return new Map(JSON.parse(localStorage.getItem(storageKey)))
  } catch {
    return new Map()
  }
}

function setNote(id, text) {
  if (text.trim()) notes.set(id, text)
  else notes.delete(id)
  try {
    localStorage.setItem(storageKey, JSON.stringify([...notes]))
  } catch {
    notesAreAtRisk = true
  }
  updateFilters()
}

function saveNotes() {
  const feedback = { ...run, notes: [...notes].map(([id, note]) => ({ case_id: id, note })) }
  const file = new Blob([`${JSON.stringify(feedback, null, 2)}\n`], { type: 'application/json' })
  element('a', { href: URL.createObjectURL(file), download: 'feedback.json' }).click()
  notesAreAtRisk = false
}

function stepView({ kind, label, text }) {
  if (kind === 'turn') return element('li', { className: 'turn' }, label)
  const body = element('pre', {}, text || span('muted', '(empty)'))
  return element('li', { className: `step ${kind}` }, span('speaker', label), body)
}

function checkView({ state, name, text }) {
  const sign = Object.assign(span(`sign ${state}`, SIGNS[state]), { role: 'img', ariaLabel: state })
  const evidence = text && element('pre', { className: state === 'FAIL' ? '' : 'muted' }, text)
  return element('li', {}, sign, div('', element('b', {}, name), evidence))
}

function part(title, className, items) {
  return items.length > 0 && [element('h4', {}, title), element('ul', { className }, items)]
}

function attemptView({ status, problem, checks, steps, files }) {
  const links = files.map(({ name, href }) => element('li', {}, element('a', { href }, name)))
  return div(
    'attempt',
    problem && element('pre', { className: `problem ${status}` }, problem),
    part('Checks', 'checks', checks.map(checkView)),
    part('Conversation', 'steps', steps.map(stepView)),
    part('Files', 'files', links),
  )
}

/** One trial of each outcome, with buttons to go between them. */
function attemptsView(attempts) {
  const holder = div('', attemptView(attempts[0]))
  const buttons = attempts.map((attempt, index) => {
    const onclick = () => {
      for (const [at, button] of buttons.entries()) button.ariaPressed = String(at === index)
      holder.replaceChildren(attemptView(attempt))
    }
    const label = `Trial ${attempt.trial}: ${attempt.status}`
    return element('button', { type: 'button', ariaPressed: String(index === 0), onclick }, label)
  })
  return [attempts.length > 1 && div('trial-buttons', buttons), holder]
}

function marks({ tally, flaky, replayed }) {
  return [
    tally && span('tally', tally),
    flaky && span('tag flaky', 'flaky'),
    replayed && span('tag', 'replayed'),
  ]
}

function variantView(name, variant) {
  const { status, cost, trials, statistics, attempts } = variant
  const strip = trials?.map((each) => span(`sign ${each}`, SIGNS[each]))
  return element(
    'section',
    { className: 'variant' },
    element('h3', {}, name, badge(status), marks(variant), span('muted small', cost)),
    trials && [
      Object.assign(div('strip', strip), { ariaHidden: 'true' }),
      element('p', { className: 'muted small' }, statistics),
    ],
    attemptsView(attempts),
  )
}

function caseBody({ id, own, baseline }, noted) {
  const note = element('textarea', {
    rows: 2,
    value: notes.get(id) ?? '',
    placeholder: 'What should the skill have done here?',
  })
  note.addEventListener('input', () => {
    setNote(id, note.value)
    noted.hidden = !notes.has(id)
  })
  return div(
    'body',
    div(
      'variants',
      own && variantView('With the skill', own),
      baseline && variantView('Without the skill', baseline),
    ),
    element('label', { className: 'note' }, 'Note', note),
  )
}

function firstProblem({ status, attempts: [{ problem, checks }] }) {
  const failed = status === 'FAIL' && checks.find(({ state }) => state === 'FAIL')
  return (problem || failed?.text || '').split('\n', 1)[0].slice(0, 300)
}

function caseView(each) {
  const { id, title, own, baseline } = each
  const noted = Object.assign(span('tag noted', 'note'), { hidden: !notes.has(id) })
  const why = own && firstProblem(own)
  const summary = element(
    'summary',
    {},
    own ? badge(own.status) : span('badge SKIP', 'NONE'),
    span('name', element('b', {}, id), ' ', title, why && span('why', why)),
    span(
      'marks',
      noted,
      own && marks(own),
      baseline &&
        span(
          'muted small',
          'without: ',
          span(baseline.status, baseline.status),
          baseline.replayed && ', replayed',
        ),
      own && span('cost muted small', own.cost),
    ),
  )
  const details = element('details', { className: 'case' }, summary)
  details.addEventListener('toggle', () => details.append(caseBody(each, noted)), { once: true })
  return details
}

function searchText(each) {
  const attempts = [each.own, each.baseline].flatMap((variant) => variant?.attempts ?? [])
  const texts = attempts.flatMap(({ problem, checks, steps }) => [
    problem,
    ...checks.flatMap(({ name, text }) => [name, text]),
    ...steps.flatMap(({ kind, label, text }) => (kind === 'call' ? [label, text] : text)),
  ])
  return [each.id, each.title, ...texts].join('\n').toLowerCase()
}

function mentions(each, query) {
  each.searchText ??= searchText(each)
  return each.searchText.includes(query)
}

function showMore() {
  const list = byId('cases')
  const added = matching.slice(list.childElementCount, list.childElementCount + PAGE_SIZE).map(caseView)
  list.append(...added)
  byId('more').hidden = list.childElementCount === matching.length
  byId('shown').textContent =
    matching.length > 0 ? `${list.childElementCount} of ${matching.length} shown` : 'No case matches'
  return added
}

function showCases() {
  const query = byId('search').value.trim().toLowerCase()
  matching = cases.filter((each) => FILTERS[filter](each) && (!query || mentions(each, query)))
  byId('cases').replaceChildren()
  showMore()
}

function updateFilters() {
  for (const button of byId('filters').children) {
    const total = cases.filter(FILTERS[button.name]).length
    button.lastChild.textContent = total
    button.hidden = total === 0 && button.name !== filter
    button.ariaPressed = String(button.name === filter)
  }
}

function filterButton(name) {
  const onclick = () => {
    filter = name
    updateFilters()
    showCases()
  }
  return element('button', { type: 'button', name, onclick }, `${name} `, span('total'))
}

function onKey(event) {
  if (event.target.matches('input, textarea') || event.ctrlKey || event.metaKey || event.altKey) return
  if (!['/', 'j', 'k'].includes(event.key)) return
  event.preventDefault()
  if (event.key === '/') return byId('search').focus()
  const current = event.target.closest('.case')
  const neighbour =
    event.key === 'j' ? () => current.nextSibling ?? showMore()[0] : () => current.previousSibling
  const next = current ? neighbour() : byId('cases').firstChild
  next?.firstChild.focus()
}

byId('filters').append(...Object.keys(FILTERS).map(filterButton))
byId('search').addEventListener('input', showCases)
byId('more').addEventListener('click', () => showMore()[0].firstChild.focus())
byId('save').addEventListener('click', saveNotes)
document.addEventListener('keydown', onKey)
window.addEventListener('beforeunload', (event) => notesAreAtRisk && event.preventDefault())
updateFilters()
showCases()
