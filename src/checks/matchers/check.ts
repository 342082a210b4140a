import { basename } from 'node:path'
import * as v from 'valibot'
import { answeredTurns } from '../../model/recording.js'
import { ExecutionError, startOf } from '../../system/errors.js'
import { filledText, json } from '../fields.js'
import { defineMatcher } from '../matcher.js'
import { allCalls } from '../tool-calls.js'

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
    if (lookedAtCalls)
      allCalls(answeredTurns(subject.recording), `which tools were called, and ${name} looks at them`)
    const seen = [reason, score !== undefined && `score ${score}`].filter(Boolean).join('; ')
    return [{ holds: pass, path: [], claim: [name, 'pass'], seen, detail, score, at }]
  },
  { file: { key: 'path', kind: 'module' }, workspace: 'changes' },
)
