// One trial: why it broke, its checks, its conversation and its files.
import { readAddress } from './address.js'
import { unescapedArguments } from './arguments.js'
import { button, div, element, sign, span, titledList } from './dom.js'
import { labelButtons } from './labels.js'
import { wordsOf } from './search.js'

function cutNotice({ isCut }, { record }) {
  if (!isCut) return false
  const where = record ? element('a', { href: record.href }, record.name) : "the run's result file"
  return element('p', { className: 'cut small' }, 'Cut to fit the page. The whole is in ', where, '.')
}

/** `html` is the only markup that comes from the data. reply.ts makes it, with the reply's own HTML escaped. */
function replyParts({ html }, source) {
  const rendered = element('div', { className: 'markdown', innerHTML: html })
  source.hidden = true
  const onclick = () => {
    source.hidden = !source.hidden
    rendered.hidden = !source.hidden
    toggle.ariaPressed = String(rendered.hidden)
  }
  const toggle = button({ className: 'source', ariaPressed: 'false', onclick }, 'Source')
  return [toggle, rendered, source]
}

function hrefOf(path, { folder }) {
  return `${folder}/${path.split('/').map(encodeURIComponent).join('/')}`
}

function attachmentParts({ file, text }, attempt) {
  const { name, path, isImage, isTooLarge } = file
  if (!attempt.folder) return div('', name)
  const href = hrefOf(path, attempt)
  const onerror = ({ target }) => target.replaceWith(div('muted', 'The picture is not beside this page.'))
  return [
    div(
      '',
      element('a', { href }, name),
      isTooLarge && !isImage && span('muted', ' (too large to show or search)'),
    ),
    isImage ? element('img', { src: href, alt: name, onerror }) : text && element('pre', {}, text),
  ]
}

function stepView(step, attempt) {
  const { kind, label, text, html, file, isFailure } = step
  if (kind === 'turn') return element('li', { className: 'turn' }, label)
  const source = element('pre', {}, unescapedArguments(step) ?? (text || span('muted', '(empty)')))
  return element(
    'li',
    { className: `step ${kind}${isFailure ? ' failure' : ''}` },
    span('speaker', label),
    file ? attachmentParts(step, attempt) : html ? replyParts(step, source) : source,
    cutNotice(step, attempt),
  )
}

function checkView(check, attempt, buttons) {
  const { state, label, text, score } = check
  const evidence = text && element('pre', { className: state === 'FAIL' ? '' : 'muted' }, text)
  const title = [element('b', {}, label), score && [' ', span('tag', score)]]
  return element('li', {}, sign(state), div('', title, evidence, cutNotice(check, attempt), buttons))
}

function problemView(part, attempt) {
  const body = element(part.label === 'cause' ? 'b' : 'pre', {}, part.text)
  return [part.label === 'warning' && div('speaker', part.label), body, cutNotice(part, attempt)]
}

function fileView(file, attempt) {
  const { label, text, isTooLarge } = file
  if (!label) return element('li', {}, text, cutNotice(file, attempt))
  const link = element('a', { href: hrefOf(label, attempt) }, label)
  if (!text) return element('li', {}, link, isTooLarge && span('muted', ' (too large to show or search)'))
  const lower = text.toLowerCase()
  const open = wordsOf(readAddress().q).some((word) => lower.includes(word))
  const summary = element('summary', {}, link, file.isCut && span('cut', ' (cut to fit the page)'))
  return element('li', {}, element('details', { open }, summary, element('pre', {}, text)))
}

/** A trial that is the same as an earlier one has only its own files, and is shown with the other's texts. */
export function attemptView(attempt, { attempts }, each) {
  const { problem, checks, steps, judged } = attempts.find(({ trial }) => trial === attempt.sameAs) ?? attempt
  const views = (items, view) => items.map((item) => view(item, attempt))
  const facts = [attempt.sameAs && `the same as trial ${attempt.sameAs}`, attempt.spent].filter(Boolean)
  const tone = attempt.status === 'SKIP' ? 'SKIP' : 'ERROR'
  return div(
    'attempt',
    attempts.length > 1 &&
      element('p', { className: 'muted small' }, [`Trial ${attempt.trial}`, ...facts].join(' · ')),
    problem.length > 0 && div(`problem ${tone}`, views(problem, problemView)),
    titledList(
      'Checks',
      'checks',
      checks.map((check) => checkView(check, attempt, labelButtons(each, check, judged))),
    ),
    titledList('Conversation', 'steps', views(steps, stepView)),
    titledList('Files', 'files', views(attempt.files, fileView)),
  )
}
