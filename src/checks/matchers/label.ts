import * as v from 'valibot'
import { labelKey } from '../../model/measure.js'
import { Unknown } from '../../model/outcome.js'
import { finalReply } from '../../model/recording.js'
import { messageOf } from '../../system/errors.js'
import { asText, parseShallowJson } from '../../system/json.js'
import { queryJson } from '../../system/jsonpath.js'
import { onlyFencedBlock, quote } from '../../system/text.js'
import { jsonPath, words } from '../fields.js'
import { defineMatcher } from '../matcher.js'

const from = v.pipe(
  jsonPath,
  v.rawCheck(({ dataset, addIssue }) => {
    try {
      if (dataset.typed) queryJson(null, dataset.value)
    } catch (error) {
      addIssue({ message: `is not a JSONPath, such as $.intent: ${messageOf(error)}` })
    }
  }),
)

/** The label that the agent gave, or why it gave none. */
function labelAt(reply: string, path: string): { label: string } | { lack: string } {
  const data = parseShallowJson(reply.trim()) ?? parseShallowJson(onlyFencedBlock(reply) ?? '')
  if (data === undefined) return { lack: 'the reply is not JSON' }
  const [value, ...others] = queryJson(data, path)
  if (value === undefined) return { lack: 'the path matches nothing' }
  if (others.length > 0) return { lack: `the path matches ${others.length + 1} values` }
  return { label: asText(value) }
}

const wordsIn = (text: string): string =>
  ` ${labelKey(text)
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim()} `

export const label = defineMatcher(
  v.strictObject({ is: words, from: v.optional(from) }),
  (wanted, subject) => {
    const reply = finalReply(subject.recording)
    const found = wanted.from === undefined ? { label: reply } : labelAt(reply, wanted.from)
    const given = 'label' in found ? found.label.trim() : ''
    const holds = labelKey(given) === labelKey(wanted.is)
    const mayBeIt =
      'label' in found ? wordsIn(given) === wordsIn(wanted.is) : wordsIn(reply).includes(wordsIn(wanted.is))
    const why =
      'lack' in found ? `${found.lack}, but the reply has that label in it` : 'only the punctuation differs'
    return [
      {
        holds: holds || (subject.forbidden && mayBeIt && new Unknown(why)),
        path: ['is'],
        claim: [
          wanted.from === undefined ? 'the reply' : `${wanted.from} of the reply`,
          `be the label ${quote(wanted.is)}`,
        ],
        seen: 'lack' in found ? found.lack : holds ? undefined : `it is ${quote(subject.brief(given))}`,
        label: subject.forbidden ? undefined : holds ? given : subject.brief(given),
      },
    ]
  },
)
