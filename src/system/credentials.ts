// What counts as a credential, by its name or by its shape.
const CREDENTIAL_WORDS = new Set(
  'KEY APIKEY ACCESSKEY TOKEN SECRET PASSWORD PASSWD CREDENTIAL CREDENTIALS AUTHORIZATION'.split(' '),
)

const KEY_SHAPES = [
  /sk-[\w-]{16,}/,
  /gh[pousr]_\w{20,}/,
  /AIza[\w-]{20,}/,
  /xox[a-z]-[\w-]{10,}/,
  /(?:AKIA|ASIA)[A-Z\d]{16,}/,
  /(?<!-)eyJ[\w-]{4,}\.[\w-]{4,}\.[\w-]+/,
]
const KEY_SHAPE = new RegExp(`\\b(?:${KEY_SHAPES.map(({ source }) => source).join('|')})`, 'g')

export function isCredentialName(name: string): boolean {
  return name
    .split(/[_.-]|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/)
    .some((word) => CREDENTIAL_WORDS.has(word.toUpperCase()))
}

export function findKeyShapes(text: string): string[] {
  return text.match(KEY_SHAPE) ?? []
}

/** The secrets in one named value. The token after a scheme such as `Bearer` is also a secret by itself. */
export function secretsIn(name: string, value: string): string[] {
  const named = isCredentialName(name) ? [value, value.trim().replace(/^(Bearer|Basic|Token)\s+/i, '')] : []
  return [...named, ...findKeyShapes(value)]
}

export function secretsOf(variables: Record<string, string>): string[] {
  return Object.entries(variables).flatMap(([name, value]) => secretsIn(name, value))
}
