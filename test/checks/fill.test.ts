import { execFileSync } from 'node:child_process'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { jsonPath, regex, shellText } from '../../src/checks/fields.js'
import { fillAs } from '../../src/checks/fill.js'
import { queryJson } from '../../src/system/jsonpath.js'
import { goRegex } from '../../src/system/regex.js'

const filled = (field, text, value) => fillAs(field, text, (name) => (name === 'x' ? value : undefined))

test('a value stays text in a regex and in a JSONPath', () => {
  fc.assert(
    fc.property(fc.string({ minLength: 1 }), (value) => {
      const twice = goRegex(filled(regex, '^{{x}}{2}$', value))
      expect([twice.test(value + value), twice.test(value)]).toEqual([true, false])
      expect(queryJson({ [value]: 1 }, filled(jsonPath, "$['{{x}}']", value))).toEqual([1])
    }),
    { seed: 1 },
  )
})

test.for([`it's "a" $(echo run) \`echo run\` \\ * ; echo run`, "'; echo run; '", '{{x}}\n$HOME'])(
  '%j stays one word in a shell, in any quotes',
  (value) => {
    const command = filled(shellText, `printf '%s|' {{x}} "<{{x}}>" '<{{x}}>' "it's" {{x}} {{other}}`, value)
    expect(execFileSync('sh', ['-c', command], { encoding: 'utf8' })).toBe(
      `${value}|<${value}>|<${value}>|it's|${value}|{{other}}|`,
    )
  },
)
