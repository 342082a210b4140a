import { basename, parse } from 'node:path'
import * as v from 'valibot'
import { scoreNameProblem } from '../../model/measure.js'
import { ExecutionError, startOf } from '../../system/errors.js'
import { LIMITS } from '../../system/limits.js'
import { filledText, json } from '../fields.js'
import { defineMatcher } from '../matcher.js'

const scoreName = v.pipe(
  filledText,
  v.check(
    (name) => !scoreNameProblem(name),
    ({ input }) => String(scoreNameProblem(input)),
  ),
)

/** A function may be called `cost`, which no score can. */
function nameAfter(path: string, exported = 'default'): string {
  const name = exported === 'default' ? parse(path).name : exported
  return scoreNameProblem(name)
    ? `${name
        .replaceAll('.', '_')
        .trim()
        .slice(0, LIMITS.scoreNameCharacters - 6)}_score`
    : name
}

export const check = defineMatcher(
  v.strictObject({
    path: filledText,
    export: v.optional(filledText),
    with: v.optional(json),
    name: v.optional(scoreName),
  }),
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
    // A function that only measures fails nothing, not even under `failure`.
    const { pass = !subject.forbidden, reason, detail, score, at, unseen } = outcome
    const holds = unseen ?? pass
    const seen = [reason, score !== undefined && `score ${score}`].filter(Boolean).join('; ')
    const scores =
      score === undefined
        ? outcome.scores
        : { [given.name ?? nameAfter(given.path, given.export)]: score, ...outcome.scores }
    return [{ holds, path: [], claim: [name, 'pass'], seen, detail, score, scores, at }]
  },
  { file: { key: 'path', kind: 'module' }, workspace: 'changes' },
)
