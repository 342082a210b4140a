// Text to YAML nodes, and what to say when the text is not YAML.
import {
  Composer,
  CST,
  type Document,
  Lexer,
  type LineCounter,
  type ParsedNode,
  Parser,
  visit,
  type YAMLError,
} from 'yaml'
import { LIMITS } from '../../system/limits.js'
import { count } from '../../system/text.js'

export interface Fault {
  offset: number
  message: string
}

export const TOO_DEEP = `the YAML is nested over the limit of ${LIMITS.yamlDepth} levels`

const OPTIONS = { uniqueKeys: false, schema: 'core', resolveKnownTags: false }
const INDENT_OR_COLON = 'check the indent, and put quotes around text that has ": " in it'
const TABS = 'indent with spaces, not tabs'

const SYNTAX_HELP: Partial<Record<YAMLError['code'], string>> = {
  BLOCK_AS_IMPLICIT_KEY: INDENT_OR_COLON,
  MULTILINE_IMPLICIT_KEY: 'check the indent, and that each key ends in an ASCII colon and a space',
  TAB_AS_INDENT: TABS,
  TAG_RESOLVE_FAILED: 'text that starts with ! needs quotes around it',
  BAD_SCALAR_START: 'text that starts with ` @ % or a comma needs quotes around it',
  BAD_DQ_ESCAPE: 'a backslash is an escape in "double quotes". Write a regex or a path in \'single quotes\'',
}

/** These leave the structure intact. After any other error the parser is lost, and its next errors are noise. */
const LOCAL_ERRORS = ['TAG_RESOLVE_FAILED', 'BAD_DQ_ESCAPE', 'BAD_SCALAR_START']

/** Parsing takes about 500 bytes a token, so a file of nothing but tiny values would exhaust the heap. */
function isTooDense(text: string): boolean {
  if (text.length <= LIMITS.yamlTokens) return false
  let tokens = 0
  for (const lexeme of new Lexer().lex(text)) {
    if (lexeme !== CST.SCALAR && lexeme[0] !== ' ' && ++tokens > LIMITS.yamlTokens) return true
  }
  return false
}

/** Stops at the depth limit, since a file of brackets would otherwise take gigabytes before it is looked at. */
function* tokensOf(text: string, lines: LineCounter, faults: Fault[]): Generator<CST.Token> {
  const parser = new Parser(lines.addNewLine)
  lines.addNewLine(0)
  let lexemes = 0
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token
      if (token.type === 'error') return yield* parser.end()
    }
    // The stack also holds the document and a scalar.
    if (parser.stack.length > LIMITS.yamlDepth + 2) {
      faults.push({ offset: parser.offset - lexeme.length, message: TOO_DEEP })
      return
    }
    // Counted ahead, once a file has shown that it is large and not merely deep.
    if (++lexemes === LIMITS.yamlTokens / 100 && isTooDense(text)) {
      faults.push({
        offset: 0,
        message: `the YAML is over the limit of ${count(LIMITS.yamlTokens, 'token')}: split the file`,
      })
      return
    }
  }
  yield* parser.end()
}

/** The parser reports an open quote where it gives up, which can be the end of the file. */
function offsetOf({ code, pos: [offset] }: YAMLError, document: Document): number {
  let start = offset
  if (code === 'MISSING_CHAR') {
    visit(document, {
      Scalar(_, { type, range }) {
        if (type?.startsWith('QUOTE') && range?.[1] === offset) start = range[0]
      },
    })
  }
  return start
}

/** What an editor, a web page or a chat leaves behind, which the parser can only call a wrong indent. */
function pasteSlip(text: string, offset: number): string | undefined {
  const line = /.*/.exec(text.slice(text.lastIndexOf('\n', offset - 1) + 1))?.[0] ?? ''
  if (line.startsWith('```')) return 'remove the ``` lines of the Markdown code block, and the text around it'
  if (/^[ -]*\t/.test(line)) return TABS
  if (/(^ *-?|:)[\u00a0\u3000]/.test(line))
    return 'the line has a no-break or full-width space: use plain spaces'
  return undefined
}

function syntaxFaults(text: string, document: Document, errors: YAMLError[]): Fault[] {
  const lostAt = errors.findIndex(({ code }) => !LOCAL_ERRORS.includes(code))
  return (lostAt === -1 ? errors : errors.slice(0, lostAt + 1)).map((error) => ({
    offset: offsetOf(error, document),
    message: `not valid YAML: ${pasteSlip(text, error.pos[0]) ?? SYNTAX_HELP[error.code] ?? error.message}`,
  }))
}

/** YAML takes the `!` of `! grep -q secret out.txt` for a tag that says nothing, which would turn the command round. */
function keepNegations(document: Document): void {
  visit(document, {
    Scalar(_, node) {
      if (node.tag === '!' && node.type === 'PLAIN') node.value = node.source = `! ${node.source}`
    },
  })
}

export function parseYaml(text: string, lines: LineCounter): { root?: ParsedNode; faults: Fault[] } {
  const faults: Fault[] = []
  const [first, second] = new Composer(OPTIONS).compose(tokensOf(text, lines, faults), true, text.length)
  if (!first || faults.length > 0) return { faults }
  if (text.includes(' ! ')) keepNegations(first)
  const unknownTags = first.warnings.filter(({ code }) => code === 'TAG_RESOLVE_FAILED')
  const errors = [...first.errors, ...unknownTags].sort((a, b) => a.pos[0] - b.pos[0])
  const message = 'a second YAML document starts here: a file holds one, so remove the --- or split the file'
  return {
    root: first.contents ?? undefined,
    faults: [...syntaxFaults(text, first, errors), ...(second ? [{ offset: second.range[0], message }] : [])],
  }
}
