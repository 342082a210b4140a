import { expect, test } from 'vitest'
import { addedBy } from '../../src/conversation/added.js'

/** `>a` is the user's message, `!f` a call of f, `#s` a system message, and any other word the assistant's. */
function entries(text) {
  return text
    .split(' ')
    .filter(Boolean)
    .map((word) => {
      if (word[0] === '!') return { role: 'tool_call', tool_call: { name: word.slice(1), arguments: {} } }
      const role = { '>': 'user', '#': 'system' }[word[0]]
      return role ? { role, content: word.slice(1) } : { role: 'assistant', content: word }
    })
}

test.each([
  ['the whole talk', '>a !f x', 'b', '>a !f x >b y', '>b y'],
  ['the whole talk under a system message', '#s >a !f x', 'b', '#t >a !f x >b !g y', '>b !g y'],
  ['the whole talk with no user in it', '!f x', 'b', '!f x !g y', '!g y'],
  ['the whole talk with prompts rewritten', '>Q:a !f x', 'b', '>Q:a !f x >Q:b y', '>Q:b y'],
  ['the whole talk and nothing new', '>a !f x', 'b', '>a !f x', ''],
  ['the whole talk, made twice', '>a !f x', 'a', '>a !f x >a !f x', '>a !f x'],
  ['the whole talk, each reply a turn late', '>a !f', 'b', '>a !f x >b', '>b'],
  ['a talk whose start was dropped', '>a !f x', 'b', '!f x >b y', '>b y'],
  ['a talk whose calls were dropped', '>a !f x', 'b', '>a x >b y', '>b y'],
  ['a new call before the message', '>a !f x', 'b', '>a !f !f x >b y', '!f >b y'],
  ['only this turn', '>a !f x', 'b', '!f >b y', '!f >b y'],
  ['the same exchange again', '>a !f x', 'a', '>a !f x', '>a !f x'],
  ['the same exchange with no user in it', '!f x', 'b', '!f x', '!f x'],
  ['the same exchange with prompts rewritten', '>Q:a !f x', 'a', '>Q:a !f x', '>Q:a !f x'],
  ['the same exchange, and then more', '>a !f x', 'a', '>a !f x !g y', '>a !f x !g y'],
  ['a message that the agent passes on to a helper', '>a !f x', 'b', '>b !f >b y', '>b !f >b y'],
])('%s', (_name, first, content, second, added) => {
  const before = { reported: entries(first), said: entries('>a x'), messages: [{ role: 'user', content }] }
  expect(addedBy(entries(second), before)).toEqual(entries(added))
})

test("a case's history is not part of its first turn", () => {
  const history = entries('>a x')
  expect(
    addedBy(entries('>a x >b >c y'), { reported: history, said: history, messages: entries('>b >c') }),
  ).toEqual(entries('>b >c y'))
})
