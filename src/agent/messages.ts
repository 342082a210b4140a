// Messages with their attachments, in the shape that each kind of engine takes.
import { readFileSync } from 'node:fs'
import { relative } from 'node:path'
import type { ChatCompletionContentPart, ChatCompletionMessageParam } from 'openai/resources/chat/completions'
import { type Attachment, argumentsOf, type Message, mediaKindOf } from '../model/message.js'
import type { JsonObject } from '../system/json.js'
import { decode, quote } from '../system/text.js'

const isText = ({ media_type }: Attachment): boolean => mediaKindOf(media_type) === 'text'

export const base64Of = ({ path }: Attachment): string => readFileSync(path, 'base64')

const dataUrlOf = (file: Attachment): string => `data:${file.media_type};base64,${base64Of(file)}`

/** Text files become part of the message's text, which every model reads. The other files are its media. */
export function textAndMedia({ content, attachments = [] }: Message): { text: string; media: Attachment[] } {
  const files = attachments.filter(isText).map(({ name, path }) => {
    const text = decode(readFileSync(path)).replaceAll('\r\n', '\n')
    return `<file name=${quote(name)}>\n${text}\n</file>`
  })
  return { text: [content, ...files].join('\n\n'), media: attachments.filter((file) => !isText(file)) }
}

function chatPart(file: Attachment): ChatCompletionContentPart {
  const kind = mediaKindOf(file.media_type)
  if (kind === 'image') return { type: 'image_url', image_url: { url: dataUrlOf(file) } }
  if (kind !== 'audio') return { type: 'file', file: { filename: file.name, file_data: dataUrlOf(file) } }
  const format = file.media_type === 'audio/wav' ? 'wav' : 'mp3'
  return { type: 'input_audio', input_audio: { data: base64Of(file), format } }
}

/** Gives the message as OpenAI's Chat Completions API takes it. */
export function chatMessage(message: Message): ChatCompletionMessageParam {
  const { attachments, ...fields } = message
  const { text, media } = textAndMedia(message)
  const content = media.length > 0 ? [{ type: 'text', text }, ...media.map(chatPart)] : text
  return { ...fields, content: message.tool_calls && !text ? null : content } as ChatCompletionMessageParam
}

/** Gives the AI SDK's UI messages, in which a tool's result is part of its call. */
export function uiMessages(messages: Message[], conversationId: string): JsonObject[] {
  return messages.flatMap((message, index) => {
    if (message.role === 'tool') return []
    const { text, media } = textAndMedia(message)
    const files = media.map((file) => ({
      type: 'file',
      mediaType: file.media_type,
      filename: file.name,
      url: dataUrlOf(file),
    }))
    const calls = (message.tool_calls ?? []).map(({ id, function: { name, arguments: input } }) => {
      const result = messages.slice(index).find(({ tool_call_id }) => tool_call_id === id)
      return {
        type: 'dynamic-tool',
        toolName: name,
        toolCallId: id,
        input: argumentsOf(input),
        ...(result ? { state: 'output-available', output: result.content } : { state: 'input-available' }),
      }
    })
    const parts = [...(text || calls.length === 0 ? [{ type: 'text', text }] : []), ...files, ...calls]
    return [{ id: `${conversationId}-${index + 1}`, role: message.role, parts }]
  })
}

/** Gives one prompt for an agent that reads files itself, which names each attachment by its path in the workspace. */
export function promptNamingFiles(messages: Message[], workspace: string): string {
  const texts = messages.map(({ content, attachments = [] }) => {
    const paths = attachments.map(({ path }) => `\n- ${relative(workspace, path)}`)
    return paths.length > 0 ? `${content}\n\nAttached, in your working folder:${paths.join('')}` : content
  })
  return texts.join('\n\n')
}
