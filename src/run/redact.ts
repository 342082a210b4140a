// Makes an attempt's data fit to print and store. Only values are masked: never keys, ids or statuses.
import type { Assertion } from '../checks/assertion.js'
import type { MemberResult } from '../grade/grade.js'
import type { TranscriptEntry, Turn } from '../model/recording.js'
import type { SuiteIdentity } from '../suite/types.js'
import { findKeyShapes, secretsIn } from '../system/credentials.js'
import type { ExecutionError } from '../system/errors.js'
import { mapValues } from '../system/json.js'
import { Masker } from '../system/mask.js'
import { formatProblem, type Problem, relativePlace } from '../system/place.js'
import { count, indent, plain, shorten } from '../system/text.js'

const EXCERPT_LENGTH = { start: 500, end: 2000 }

const YAML_ENTRY = /(?<![\w.-])([\w.-]+)["']?:[ \t]+(?=("[^"\n]*"|'[^'\n]*'|[^\s,}]{1,4096}))/g

/**
 * A YAML file as a code frame or a report may quote it, line for line. A file that did not load has not told its
 * secrets, so what looks like a credential is hidden too.
 */
export function maskSource(source: string, masker: Masker): string {
  const named = [...source.matchAll(YAML_ENTRY)].flatMap(([, name = '', value = '']) =>
    value.includes('${') ? [] : secretsIn(name, value.replace(/^["']|["']$/g, '')),
  )
  const afterScheme = source.match(/(?<=\b(?:Bearer|Basic) )[\w.~+/=-]*\d[\w.~+/=-]*/g) ?? []
  return new Masker([...named, ...afterScheme, ...findKeyShapes(source)]).lines(masker.lines(source))
}

export class Redactor {
  readonly masker: Masker
  readonly #root: string

  constructor({ secrets, projectRoot }: SuiteIdentity) {
    this.masker = new Masker(secrets)
    this.#root = projectRoot
  }

  text<T extends string | undefined>(text: T): T {
    return (text && this.masker.text(text)) as T
  }

  problem({ message, at }: Problem): Problem {
    return { message: this.text(message), at: at && relativePlace(this.#root, at) }
  }

  /** It may quote a key from a field that was refused, and that the suite therefore does not know as a secret. */
  loadProblem(problem: Problem): Problem {
    const { message, at } = this.problem(problem)
    return { message: new Masker(findKeyShapes(message)).text(message), at }
  }

  /** The problems that keep a file from loading, as one. */
  loadErrors(what: string, errors: Problem[]): Problem {
    const lines = errors.map((error) => formatProblem(this.#root, error))
    const message = `${what} cannot be loaded: ${count(errors.length, 'problem')}\n${lines.join('\n')}`
    return this.loadProblem({ message, at: errors.find(({ at }) => at)?.at })
  }

  error({ message, at, excerpts }: ExecutionError): Problem {
    const shown = excerpts
      .filter(({ text }) => text.trim())
      .map(({ label, text, keep }) => {
        const kept = plain(shorten(this.text(text).trim(), EXCERPT_LENGTH[keep], keep))
        return kept.includes('\n') ? `${label}:\n${indent(kept, '  ')}` : `${label}: ${kept}`
      })
    return this.problem({ message: [message, ...shown].join('\n'), at })
  }

  assertion(assertion: Assertion): Assertion {
    const { text, evidence, failures, scores, label } = assertion
    const masked = {
      text: this.text(text),
      evidence: this.text(evidence),
      label: this.text(label),
      scores:
        scores && Object.fromEntries(Object.entries(scores).map(([name, value]) => [this.text(name), value])),
    }
    return { ...assertion, ...masked, failures: failures.map((failure) => this.problem(failure)) }
  }

  member(member: MemberResult): MemberResult {
    return {
      ...member,
      assertions: member.assertions.map((each) => this.assertion(each)),
      error: this.text(member.error),
    }
  }

  entry({ content, tool_call: call, tool_result: result, ...rest }: TranscriptEntry): TranscriptEntry {
    return {
      ...rest,
      content: this.text(content),
      tool_call: call && {
        ...call,
        id: this.text(call.id),
        name: this.text(call.name),
        arguments: this.masker.data(call.arguments),
      },
      tool_result: result && (mapValues({ ...result }, (value) => this.masker.data(value)) as typeof result),
    }
  }

  turn(turn: Turn): Turn {
    return {
      ...turn,
      reason: this.text(turn.reason),
      messages: turn.messages.map((message) => this.text(message)),
      attachments: turn.attachments?.map((file) => ({ ...file, name: this.text(file.name) })),
      response: this.text(turn.response),
      retrieved: turn.retrieved?.map((source) => this.text(source)),
      captures: mapValues(turn.captures, (value) => this.text(value)),
      transcript: turn.transcript.map((entry) => this.entry(entry)),
    }
  }
}
