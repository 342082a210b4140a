// What to tell someone whose function does not fit as an agent yet.
import type { Thrown } from '../../../system/stack.js'

const WRAPPER = 'export default ({ prompt }) => yourAgent(prompt)'
const NOT_TEXT = `An agent is given an object. For one that takes text: ${WRAPPER}`

export const NO_EXPORT = `. Add one: ${WRAPPER}`

/** A function that expects text would otherwise ask its model about "[object Object]", and be graded on that. */
export function refuseAsText(): never {
  throw new TypeError(`its argument was used as text. ${NOT_TEXT}`)
}

export function withAdvice(thrown: Thrown): Thrown {
  const [, method = ''] = /^TypeError: \w+\.(\w+) is not a function$/.exec(thrown.message) ?? []
  const advice = Object.hasOwn(String.prototype, method)
    ? NOT_TEXT
    : /Cannot find (package|module) '[@~]\//.test(thrown.message) &&
      "Aliases come from Vitest's config: set resolve.alias there"
  return advice ? { ...thrown, message: `${thrown.message}. ${advice}` } : thrown
}
