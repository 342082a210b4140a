import { basename } from 'node:path'
import * as v from 'valibot'
import { ExecutionError, startOf } from '../../system/errors.js'
import { filledText, json } from '../fields.js'
import { defineMatcher, unreportedCalls } from '../matcher.js'

export const check = defineMatcher(
  v.strictObject({ path: filledText, export: v.optional(filledText), with: v.optional(json) }),
  async (given, subject) => {
    const name = `the check ${given.export ? `${given.export} of ` : ''}${basename(given.path)}`
    const outcome = await subject.call(given)
    if ('error' in outcome) {
      const { error, stack, at } = outcome
      throw new ExecutionError(`${name} gave no verdict: ${error}`, {
        at,
        excerpts: [startOf('stack', stack)],
      })
    }
    const { pass, reason, detail, score, at, lookedAtCalls } = outcome
    const holds = (lookedAtCalls && unreportedCalls(subject.recording)) || pass
    const seen = [reason, score !== undefined && `score ${score}`].filter(Boolean).join('; ')
    return [{ holds, path: [], claim: [name, 'pass'], seen, detail, score, at }]
  },
  { file: { key: 'path', kind: 'module' }, workspace: 'changes' },
)
