import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Skill } from '../../../suite/skills/types.js'
import { ExecutionError } from '../../../system/errors.js'
import { setMatcher } from '../../../system/globs.js'
import { decode } from '../../../system/text.js'

/** Each skill's SKILL.md, which is all that a model without tools can be given of it. */
export function skillTexts(skills: Skill[]): string | undefined {
  const texts = skills.map(({ name, files, at }) => {
    const file = join(files.root, 'SKILL.md')
    if (existsSync(file) && setMatcher(files)(file))
      return decode(readFileSync(file)).replaceAll('\r\n', '\n')
    const message = `the skill ${name} installs no SKILL.md, the only file that a model without tools is given`
    throw new ExecutionError(message, { kind: 'permanent', at })
  })
  return texts.join('\n\n') || undefined
}
