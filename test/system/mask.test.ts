import fc from 'fast-check'
import { expect, test } from 'vitest'
import { maskSource } from '../../src/run/redact.js'
import { isCredentialName, secretsOf } from '../../src/system/credentials.js'
import { Masker, REDACTED } from '../../src/system/mask.js'
import { oneLine } from '../../src/system/text.js'

const SEEDED = { seed: 20_260_101, numRuns: 300 }
const SECRET = 'made-up/Value+"7f3a"<é>'
const PEM =
  '-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\nBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj\n-----END KEY-----\n'

const unitOf = (...units) => fc.constantFrom(...units)
const secret = fc.string({ unit: unitOf(...'abc"\\/é密😀-'), minLength: 8, maxLength: 20 })
const filler = unitOf('', '', '', '\x1b[31m', '\x1b[38;2;1;2;3m', '\0', '\r\n  ', '\x1b]0;title\x07')
const prose = fc.string({ unit: unitOf(...'abc xyz\n"é\0'), maxLength: 2500, size: 'max' })

/** Secrets, and a text that has each of them between other text, broken up by filler. */
const leaky = fc
  .array(fc.tuple(secret, prose, fc.array(filler, { minLength: 20, maxLength: 20 })), {
    minLength: 1,
    maxLength: 4,
  })
  .map((parts) => ({
    secrets: parts.map(([value]) => value),
    text: parts
      .map(
        ([value, before, gaps]) =>
          `${before}${[...value].map((char, at) => char + gaps[at]).join('')}|${value}`,
      )
      .join(''),
  }))

async function streamed(masker, bytes, size) {
  const chunks = []
  for (let at = 0; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size))
  const out = []
  for await (const chunk of masker.chunks(chunks)) out.push(chunk)
  return Buffer.concat(out)
}

test('no secret survives, nor comes back when the text is cleaned for printing', () => {
  fc.assert(
    fc.property(leaky, ({ secrets, text }) => {
      const masker = new Masker(secrets)
      const forms = [masker.text(text), masker.bytes(Buffer.from(text)).toString(), masker.lines(text)]
      for (const masked of forms) {
        for (const value of secrets) expect(oneLine(masked).replaceAll(' ', '')).not.toContain(value)
      }
    }),
    SEEDED,
  )
})

test('a stream equals the whole, wherever its chunks end', async () => {
  await fc.assert(
    fc.asyncProperty(leaky, fc.integer({ min: 1, max: 900 }), async ({ secrets, text }, size) => {
      const masker = new Masker(secrets)
      const bytes = Buffer.from(text.repeat(4))
      expect((await streamed(masker, bytes, size)).toString()).toBe(masker.bytes(bytes).toString())
    }),
    { ...SEEDED, numRuns: 100 },
  )
})

test('a coloured secret is caught at every offset from a border', async () => {
  const masker = new Masker(['abcdefgh'])
  for (let offset = 0; offset < 1100; offset++) {
    const [before, after] = ['.'.repeat(offset), '.'.repeat(600)]
    const out = await streamed(masker, Buffer.from(`${before}abc\x1b[1mdefgh${after}`), 64)
    expect(out.toString()).toBe(before + REDACTED + after)
  }
})

test.each([' ', '\n\x1b[0m', '\\n'])('a long text is masked wherever a secret broken by %j lies', (gap) => {
  const masker = new Masker(['abcdefgh'])
  for (let length = 32_740; length < 32_780; length++) {
    const before = ''.padEnd(length, 'x y\n')
    expect(masker.text(`${before}${[...'abcdefgh'].join(gap)}.`)).toBe(`${before}${REDACTED}.`)
  }
})

test('bytes without a secret come back as they were', async () => {
  await fc.assert(
    fc.asyncProperty(fc.uint8Array({ maxLength: 9000, size: 'max' }), async (data) => {
      const bytes = Buffer.from(data)
      expect((await streamed(new Masker([SECRET]), bytes, 500)).equals(bytes)).toBe(true)
    }),
    { ...SEEDED, numRuns: 30 },
  )
})

test.each([
  ['JSON', JSON.stringify(SECRET).slice(1, -1)],
  ["Python's JSON", String.raw`made-up/Value+\"7f3a\"<\u00e9>`],
  ["Go's JSON", String.raw`made-up/Value+\"7f3a\"\u003cé\u003e`],
  ["PHP's JSON", String.raw`made-up\/Value+\"7f3a\"<\u00e9>`],
  ['JSON in JSON', JSON.stringify(JSON.stringify(SECRET).slice(1, -1)).slice(1, -1)],
  ['JSON, in colour', JSON.stringify(SECRET.replace('up', '\x1b[1mup\x1b[0m')).slice(1, -1)],
  ['a URL', encodeURIComponent(SECRET)],
  ['a wrapped line', SECRET.replace('Val', 'Val\n    ')],
  ['text with a direction mark', SECRET.replace('Val', 'Val\u202e')],
])('a secret is masked as written in %s', (_, written) => {
  expect(new Masker([SECRET]).text(`a ${written} b`)).toBe(`a ${REDACTED} b`)
})

test('a secret of several lines is masked with other line ends, indented, and a line at a time', () => {
  const masker = new Masker([PEM])
  expect(masker.text(PEM.trim().replaceAll('\n', '\r\n    '))).toBe(REDACTED)
  expect(masker.text(`log: ${PEM.split('\n')[1]}`)).toBe(`log: ${REDACTED}`)
  expect(masker.lines(`a: |\n  ${PEM.replaceAll('\n', '\n  ')}`)).toBe(
    `a: |\n  ${`${REDACTED}\n  `.repeat(4)}`,
  )
})

test('overlapping secrets leave no part of either, and short values are not secrets', () => {
  expect(new Masker(['abcdefgh', 'efghijkl', 'short']).text('abcdefghijkl short')).toBe(`${REDACTED} short`)
})

test("a YAML file's credentials are hidden by name and shape, though no suite has told of them", () => {
  const source = `env: { DB_PASSWORD: "two words here", MAX_TOKENS: 100000000, API_KEY: \${API_KEY} }
Authorization: Bearer made-up-0123
note: sk-${'x'.repeat(20)}`
  expect(maskSource(source, new Masker([]))).toBe(
    `env: { DB_PASSWORD: "${REDACTED}", MAX_TOKENS: 100000000, API_KEY: \${API_KEY} }
Authorization: Bearer ${REDACTED}
note: ${REDACTED}`,
  )
})

test('a secret is found whichever of its characters an encoder escapes', () => {
  const key = 'madeUp/K7+bPx=Rfi!'
  const hex = (char) => char.charCodeAt(0).toString(16)
  const ways = [
    (char) => char,
    (char) => `%${hex(char)}`,
    (char) => `%${hex(char).toUpperCase()}`,
    (char) => `\\u00${hex(char).toUpperCase()}`,
    (char) => `\\\\u00${hex(char)}`,
    (char) => `%25${hex(char)}`,
    (char) => `&#x${hex(char)};`,
    (char) => `&#${char.charCodeAt(0)};`,
  ]
  const masker = new Masker([key])
  fc.assert(
    fc.property(fc.array(unitOf(...ways), { minLength: key.length, maxLength: key.length }), (chosen) => {
      const written = [...key].map((char, at) => chosen[at](char)).join('')
      const [text, masked] = [written, REDACTED].map((middle) => `a%20b=${middle}%26${middle} é`)
      expect([masker.text(text), masker.bytes(Buffer.from(text)).toString()]).toEqual([masked, masked])
    }),
    SEEDED,
  )
})

test('more names and parts of values are masked than a suite is refused for', () => {
  const names = ['PGPASSWORD', 'DB_PASS', 'OPENAI_API_KEY2', 'NGROK_AUTHTOKEN', 'MYSQL_PWD', 'GITHUB_PAT']
  names.push('SSHPASS', 'DB_PASS_PROD', 'LDAP_PW_2', 'OPENAIKEY', 'API_KEYS', 'JWT_SECRETS')
  const ordinary = [
    'PWD',
    'OLDPWD',
    'MIN_PASS_RATE',
    'MAX_TOKENS',
    'MONKEY',
    'COMPASS',
    'TOKENIZER',
    'SECRETS_DIR',
  ]
  const masker = new Masker(
    secretsOf({
      ...Object.fromEntries([...names, ...ordinary].map((name) => [name, `<value of ${name}>`])),
      DATABASE_URL: 'postgres://app:made%40Up-1234@db.invalid/app?sslpassword=madeUp-5678',
      LOCAL_URL: 'postgres://postgres:postgres@localhost/app',
      CONNECTION: 'Server=db.invalid;Password=madeUp-9012;',
    }),
  )

  expect([...names, ...ordinary].filter((name) => masker.finds(`<value of ${name}>`))).toEqual(names)
  expect(names.filter(isCredentialName)).toEqual([])
  expect(masker.text('made@Up-1234 madeUp-5678 madeUp-9012 postgres db.invalid').split(' ')).toEqual([
    ...Array(3).fill(REDACTED),
    'postgres',
    'db.invalid',
  ])
})

test.each([
  ['postgres://app:made/Up+1234@db.invalid/app', 'made/Up+1234'],
  ['https://madeUp0123456789madeUp0123@git.invalid/a.git', 'madeUp0123456789madeUp0123'],
  ['host=db.invalid password=madeUp-1234 user=app', 'madeUp-1234'],
  ['Password=madeUp-1234;Server=db.invalid', 'madeUp-1234'],
  ['url=https://app.invalid/?token=madeUp-1234', 'madeUp-1234'],
  ['http://app.invalid:8080/packages/@scope/name', undefined],
])('the secret in %s is %s', (value, secret) => {
  expect([...new Set(secretsOf({ ADDRESS: value }))]).toEqual(secret ? [secret] : [])
})

test('a secret is found in HTML', () => {
  expect(new Masker(['made&Up<1234']).text('<p>made&amp;Up&lt;1234</p>')).toBe(`<p>${REDACTED}</p>`)
})
