// What counts as a credential, by its name or by its shape.
import { unescape as percentDecoded } from 'node:querystring'
import { SHORTEST_SECRET } from './mask.js'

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

/** Endings that also count when glued to another word or numbered, as in `PGPASSWORD` and `API_KEY2`. */
const SECRET_WORD =
  /(?:PASSWORD|PASSWD|PASSPHRASE|TOKEN|SECRET|(?:^|AI|API|APP|ACCESS|AUTH|SECRET|PRIVATE|LICENSE|MASTER)KEY)\d*$/
/** These name a secret only as the last of several words: `DB_PASS`, but not `PASS_RATE` or `PWD`. */
const SECRET_LAST_WORD = /^(?:PASS|PWD|PW|PAT)\d*$/
/** They also name one anywhere after a word that says whose it is: `SSHPASS`, `DB_PASS_PROD`, `API_KEYS`. */
const OWNED_SECRET =
  /(?:DB|PG|SQL|SSH|SMTP|MAIL|FTP|REDIS|ADMIN|ROOT|USER)_?(?:PASS|PWD)\d*(?:_|$)|(?:(?:API|ACCESS|AUTH)_?(?:KEYS|TOKENS)|SECRETS|PASSWORDS)$/

/** A password may have a slash, unless it starts as a port does. */
const URL_USER = /:\/\/([^\s/:@]*):([^\s/]+|(?!\d*\/)[^\s@]{1,256})@/g
/** A user that is too long for a name, as in a Git remote or a Sentry DSN. */
const URL_TOKEN = /:\/\/([\w-]{24,}):?@/g
/** A parameter of a URL or of a connection string. */
const PARAMETER = /(?:^|[?&;\s])([\w.-]+)=(?=([^\s&;]+))/g

const wordsOf = (name: string): string[] =>
  name.split(/[_.-]|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/).map((word) => word.toUpperCase())

/** A suite is refused for putting such a variable in a command line or a URL, so this rule must not grow. */
export function isCredentialName(name: string): boolean {
  return wordsOf(name).some((word) => CREDENTIAL_WORDS.has(word))
}

/** Whether a value of this name is masked. A wrong guess costs little here, so it is wider. */
export function isSecretName(name: string): boolean {
  const words = wordsOf(name).filter((word) => !/^\d+$/.test(word))
  return (
    OWNED_SECRET.test(words.join('_')) ||
    words.some((word) => CREDENTIAL_WORDS.has(word) || SECRET_WORD.test(word)) ||
    (words.length > 1 && SECRET_LAST_WORD.test(words.at(-1) as string))
  )
}

const SECRET_FILE =
  /(^|\/)(\.env(rc|[._-][^/]*)?|[^/]+\.env|\.dev\.vars(\.[^/]*)?|[._]netrc|\.(npmrc|pypirc|pgpass|git-credentials)|id_(rsa|ecdsa|ed25519)|\.ssh\/.*|\.aws\/credentials|\.docker\/config\.json|\.streamlit\/secrets\.toml|\.claude\/settings\.local\.json)$/i
const EXAMPLE_FILE = /(^|[/._-])(example|sample|template|tmpl|dist|defaults|schema)(\.env)?$/i

/** Whether a path, written with slashes, is that of a file in which tools keep keys. `.env.example` is not. */
export function isSecretFile(path: string): boolean {
  return SECRET_FILE.test(path) && !EXAMPLE_FILE.test(path)
}

export function findKeyShapes(text: string): string[] {
  return text.match(KEY_SHAPE) ?? []
}

function embeddedSecrets(value: string): string[] {
  // In `postgres:postgres@` the password is an ordinary word, which must stay readable elsewhere.
  const passwords = [...value.matchAll(URL_USER)].map(([, user, password = '']) =>
    password === user || password === 'password' || password.length < SHORTEST_SECRET
      ? `${user}:${password}`
      : password,
  )
  const parameters = [...value.matchAll(PARAMETER)].flatMap(([, name = '', given = '']) =>
    isSecretName(name) || /^pwd$/i.test(name) ? [given] : [],
  )
  const tokens = [...value.matchAll(URL_TOKEN)].map(([, token = '']) => token)
  return [...passwords, ...tokens, ...parameters].flatMap((secret) => [secret, percentDecoded(secret)])
}

/** The secrets in one named value. The token after a scheme such as `Bearer` is also a secret by itself. */
export function secretsIn(name: string, value: string): string[] {
  const named = isSecretName(name) ? [value, value.trim().replace(/^(Bearer|Basic|Token)\s+/i, '')] : []
  return [...named, ...findKeyShapes(value), ...embeddedSecrets(value)]
}

export function secretsOf(variables: Record<string, string>): string[] {
  return Object.entries(variables).flatMap(([name, value]) => secretsIn(name, value))
}
