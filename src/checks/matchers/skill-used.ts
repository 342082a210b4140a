import * as v from 'valibot'
import { type Outcome, some } from '../../model/outcome.js'
import { ExecutionError } from '../../system/errors.js'
import { nearest } from '../../system/spelling.js'
import { type Field, flag, words } from '../fields.js'
import { defineMatcher, type Observation, opposite } from '../matcher.js'
import { twoReadings } from '../readings.js'
import { installedSkill, usesSkill } from '../skill-use.js'
import type { InstalledSkill, Subject } from '../subject.js'
import { type Call, callsOf, describeCalls } from '../tool-calls.js'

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

/** A forbidden name that the suite does not install may be a misspelling of one that it does, and that was used. */
function usesSimilar(which: string, calls: Call[], subject: Subject): Outcome {
  const { installed } = subject.skills()
  const likely = nearest(
    which,
    installed.map(({ name }) => name),
  )
  const used = installed.find(
    (skill) => skill.name === likely && calls.some((call) => usesSkill(call, skill) !== false),
  )
  return (
    used !== undefined &&
    likely !== which &&
    twoReadings(`The agent used ${likely}. If that is meant, write its name. If not, list ${which} in skills`)
  )
}

function observeUse(which: boolean | string, subject: Subject): Observation {
  const skills = skillsMeant(which, subject)
  const calls = callsOf(subject.recording)
  const uses = calls.map((call) => some(skills.map((skill) => usesSkill(call, skill))))
  const use = calls[uses.indexOf(true)]
  return {
    holds: some([
      ...uses,
      subject.forbidden && typeof which === 'string' && usesSimilar(which, calls, subject),
    ]),
    path: [],
    claim: ['the agent', `use the skill ${skills.map(({ name }) => name).join(' or ')}`],
    seen: use
      ? `it called ${use.name} with ${subject.brief(JSON.stringify(use.arguments))}`
      : describeCalls(calls),
  }
}

export const skillUsed = defineMatcher(whichSkill, (which, subject) => [observeUse(which, subject)], {
  calls: true,
})

export const skillNotUsed = opposite(skillUsed)
