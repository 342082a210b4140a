// Builds elements. Strings become text nodes, never markup.
const SIGNS = { PASS: '✓', FAIL: '✗', ERROR: '!', SKIP: '–' }

export const byId = (id) => document.getElementById(id)

/** What case-list.ts wrote into the page. */
export const data = JSON.parse(byId('data').textContent)
export const suitesById = new Map(data.suites.map((suite) => [suite.id, suite]))

export function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties)
  for (const child of children.flat(Infinity)) if (child) node.append(child)
  return node
}

export const span = (className, ...children) => element('span', { className }, children)
export const div = (className, ...children) => element('div', { className }, children)
export const button = (properties, ...children) =>
  element('button', { type: 'button', ...properties }, children)
export const badge = ({ text, tone }) => span(`badge ${tone}`, text)
export const tag = ({ text, tone = '' }) => span(`tag ${tone}`, text)

export function sign(status) {
  return element('span', { className: `sign ${status}`, role: 'img', ariaLabel: status }, SIGNS[status])
}

export function titledList(title, className, items) {
  return items.length > 0 && [element('h4', {}, title), element('ul', { className }, items)]
}
