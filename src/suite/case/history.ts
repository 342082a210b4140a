// A case's `input.history`: earlier messages, as they are typed or as a log of the Chat Completions API has them.
import * as v from 'valibot'
import { optional } from 'valibot'
import { filledText, json, text } from '../../checks/fields.js'
import type { Message } from '../../model/message.js'
import { asText } from '../../system/json.js'
import type { Located } from '../../system/place.js'
import { quote } from '../../system/text.js'
import type { Diagnostics } from '../diagnostics.js'
import type { Value } from '../yaml/value.js'

/** Logs have further keys, such as `refusal` or a time stamp, which say nothing to the agent. */
const logged = <Entries extends v.ObjectEntries>(entries: Entries) => v.objectWithRest(entries, json)

export const historyMessageSchema = logged({
  role: v.picklist(['system', 'developer', 'user', 'assistant', 'tool']),
  content: optional(v.union([text, v.array(logged({ type: text, text: optional(text) }))])),
  tool_calls: optional(
    v.array(logged({ id: filledText, function: logged({ name: filledText, arguments: optional(json) }) })),
  ),
  tool_call_id: optional(filledText),
})

type MessageYaml = v.InferOutput<typeof historyMessageSchema>

function messageOf({ role, content = '', tool_calls, tool_call_id }: MessageYaml): Message {
  const calls = tool_calls?.map(({ id, function: { name, arguments: given = {} } }) => ({
    id,
    type: 'function' as const,
    function: { name, arguments: asText(given) },
  }))
  return {
    role: role === 'developer' ? 'system' : role,
    content: typeof content === 'string' ? content : content.map((part) => part.text).join('\n'),
    ...(calls?.length && { tool_calls: calls }),
    ...(role === 'tool' && { tool_call_id }),
  }
}

function faultOf(
  { content: written }: MessageYaml,
  message: Message,
  earlier: Message[],
): string | undefined {
  const { role, content, tool_calls, tool_call_id } = message
  const other = Array.isArray(written) && written.find((part) => part.type !== 'text')
  if (other)
    return `has a part of type ${quote(other.type)}, and only text is supported. Send a file with attachments`
  if (tool_calls && role !== 'assistant') return 'has tool_calls, which only an assistant message can have'
  if (role !== 'tool')
    return content.trim() || tool_calls ? undefined : 'needs content: text that is not blank'
  const isAnswer = earlier.some((each) => each.tool_calls?.some(({ id }) => id === tool_call_id))
  return isAnswer ? undefined : 'needs tool_call_id: the id of a call in an earlier message'
}

/** With `isWholeLog`, the case picks the log up at the user's last message, which is then its `prompt`. */
export function loadHistory(
  diagnostics: Diagnostics,
  list: Value<MessageYaml[]> | undefined,
  isWholeLog: boolean,
): { history: Message[]; prompt?: Located<string> } {
  const items = list?.items() ?? []
  const last = isWholeLog ? items.findLast(({ value }) => value.role === 'user') : undefined
  const messages: Message[] = []
  for (const item of items) {
    const message = messageOf(item.value)
    const fault = !list?.damaged && faultOf(item.value, message, messages)
    if (fault) diagnostics.error(item.at, `${item.field} ${fault}`)
    if (item === last) return { history: messages, prompt: { value: message.content, at: item.at } }
    messages.push(message)
  }
  return { history: messages }
}
