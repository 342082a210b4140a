// The view is kept in the address's fragment, so that a reload, Back and a copied link all restore it.
import { data } from './dom.js'

/** `suite`, `filter` and `q` choose the list, `case` and `in` the open case, and each side's own key its trial. */
export function readAddress() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)))
}

/** With `replace`, Back skips the view that is left. */
export function writeAddress(view, { replace = false } = {}) {
  const hash = `#${new URLSearchParams(Object.entries(view).filter(([, value]) => value))}`
  if (hash !== (location.hash || '#')) history[replace ? 'replaceState' : 'pushState'](null, '', hash)
}

export function listPart({ suite, filter, q }) {
  return { suite, filter, q }
}

export function casePart(each, view) {
  return { case: each.id, in: data.suites.length > 1 && each.suite !== view.suite ? each.suite : '' }
}

export function isOpenIn(view, each) {
  return view.case === each.id && (data.suites.length === 1 || each.suite === (view.in ?? view.suite))
}
