import * as v from 'valibot'
import { answeredTurns, toolCalls } from '../../model/recording.js'
import { ExecutionError } from '../../system/errors.js'
import { type Field, flag, words } from '../fields.js'
import { defineMatcher, type Observation, opposite } from '../matcher.js'
import { type InstalledSkill, installedSkill, usesSkill } from '../skill-use.js'
import type { Subject } from '../subject.js'
import { describeCalls } from '../tool-calls.js'

const whichSkill: Field<boolean | string> = v.pipe(
  v.union([flag, words]),
  v.check(
    (which) => which !== false,
    "must be true or a skill's name: skill_used and skill_not_used say which way",
  ),
)

function skillsMeant(which: boolean | string, subject: Subject): InstalledSkill[] {
  const { installed, skillDir } = subject.skills()
  if (typeof which !== 'string') {
    if (installed.length > 0) return installed
    throw new ExecutionError('the suite installs no skill, so there is none to look for', {
      kind: 'permanent',
    })
  }
  const named = installed.filter(({ name }) => name === which)
  if (named.length > 0) return named
  // A fixture can bring a skill of its own, so this is no error.
  subject.warn(
    `the suite installs no skill called ${which} (it has ${installed.map(({ name }) => name).join(', ') || 'none'})`,
  )
  return [installedSkill({ name: which }, skillDir || 'skills')]
}

function observeUse(which: boolean | string, subject: Subject): Observation {
  const skills = skillsMeant(which, subject)
  const names = skills.map(({ name }) => name).join(' or ')
  const calls = toolCalls(answeredTurns(subject.recording))
  const use = calls.find((call) => skills.some((skill) => usesSkill(call, skill)))
  return {
    holds: use !== undefined,
    path: [],
    claim: ['the agent', `use the skill ${names}`],
    seen: use
      ? `it called ${use.name} with ${subject.brief(JSON.stringify(use.arguments))}`
      : describeCalls(calls),
  }
}

export const skillUsed = defineMatcher(whichSkill, (which, subject) => [observeUse(which, subject)], {
  calls: true,
})

export const skillNotUsed = opposite(skillUsed)
