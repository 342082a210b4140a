// A check function's argument, which notes what is read of it. Evidence that was not reported, and a key that is not
// there, both look like an agent that did nothing wrong.
import { inspect } from 'node:util'
import type { Usage } from '../model/recording.js'
import type { Json } from '../system/json.js'
import type { CheckInput, Evidence } from './function.js'

export type Recorded = Omit<CheckInput<Json>, 'state'>

/** For each key, the names that other tools have for it. */
type OtherNames = Record<string, string[]>

const OF_INPUT: OtherNames = {
  // A function that takes its argument for the reply itself reads its length, or makes text of it.
  reply: ['output', 'response', 'answer', 'text', 'result', 'final_message', 'finalMessage', 'length'],
  transcript: ['messages'],
  toolCalls: ['tool_calls', 'calls', 'tools'],
  changedFiles: ['changed_files'],
}
const OF_CALL: OtherNames = {
  name: ['tool', 'toolName', 'tool_name', 'function'],
  arguments: ['args', 'input', 'params', 'parameters'],
}
const OF_USAGE: OtherNames = {
  input_tokens: ['inputTokens', 'prompt_tokens', 'total_tokens', 'totalTokens', 'tokens'],
  output_tokens: ['outputTokens', 'completion_tokens'],
  cost_usd: ['cost', 'costUsd'],
}

export class WatchedInput {
  /** What the function looked at, of the evidence that was not reported. */
  readonly read = new Set<Evidence>()
  readonly #keysRead = new Set<string>()
  readonly #otherNamesRead = new Map<string, string>()
  readonly #askedFor: string[]

  /** `source` is the function's text. */
  constructor(
    private readonly unreported: Evidence[],
    source: string,
  ) {
    this.#askedFor = source.match(/\w+(?=["'] in )/g) ?? []
  }

  /** A function may try several names, so another name is a mistake only if the real key was never read. */
  get mistake(): string | undefined {
    const [key, name] = [...this.#otherNamesRead].find(([each]) => !this.#keysRead.has(each)) ?? []
    if (name === 'length') return 'its argument is an object, and was used as text. Read its key reply'
    return name && `it reads ${name}, which is never there. Did you mean ${key}?`
  }

  #withNames<T extends object>(data: T, names: OtherNames): T {
    const plain = { ...data } as Record<string, unknown>
    const noting = Object.defineProperty({ ...data }, inspect.custom, { value: () => plain })
    const define = (name: string, note: () => unknown): unknown =>
      Object.defineProperty(noting, name, {
        enumerable: name in plain,
        get() {
          note()
          return plain[name]
        },
        set: (value) => Object.defineProperty(noting, name, { value, enumerable: true, writable: true }),
        configurable: true,
      })
    for (const [key, others] of Object.entries(names)) {
      if (key in plain) define(key, () => this.#keysRead.add(key))
      // A getter would make `'args' in call` true.
      for (const name of others.filter((each) => !this.#askedFor.includes(each)))
        define(name, () => this.#otherNamesRead.set(key, name))
    }
    return noting
  }

  #watch<T extends object>(target: T, evidence: Evidence): T {
    if (!this.unreported.includes(evidence)) return target
    return new Proxy(target, {
      get: (_, key) => {
        this.read.add(evidence)
        return Reflect.get(target, key)
      },
    })
  }

  /** It uses getters, since `structuredClone` refuses a proxy, and few agents report their cost. */
  #figures<T extends Usage>(usage: T): T {
    const described = Object.getOwnPropertyDescriptors(usage) as PropertyDescriptorMap
    for (const key of ['input_tokens', 'output_tokens', 'cost_usd'] as const) {
      const evidence = key === 'cost_usd' ? key : 'usage'
      if (!this.unreported.includes(evidence)) continue
      // To copy or print a turn is not to rest on its cost.
      described[key] = { enumerable: evidence === 'usage', get: () => this.read.add(evidence) && usage[key] }
    }
    return Object.defineProperties({}, described) as T
  }

  of(input: Recorded): Recorded {
    const calls = input.toolCalls.map((call) =>
      call.arguments_unknown ? { ...call, arguments: this.#watch(call.arguments, 'arguments') } : call,
    )
    const watched = {
      ...input,
      turns: input.turns.map((turn) =>
        this.#figures(
          turn.tools_reported ? turn : { ...turn, transcript: this.#watch(turn.transcript, 'transcript') },
        ),
      ),
      transcript: this.#watch(input.transcript, 'transcript'),
      toolCalls: this.#watch(
        calls.map((call) => this.#withNames(call, OF_CALL)),
        'toolCalls',
      ),
      retrieved: this.#watch(input.retrieved, 'retrieved'),
      changedFiles: this.#watch(input.changedFiles, 'changedFiles'),
      usage: this.#figures(this.#withNames(input.usage, OF_USAGE)),
    }
    return Object.defineProperties(this.#withNames(watched, OF_INPUT), {
      // Few agents report it, and its proxy would keep `structuredClone` from copying the rest.
      retrieved: { enumerable: !this.unreported.includes('retrieved') },
      // A function may log its whole input or pass it on as JSON, without resting on each part of it.
      toJSON: { value: () => input },
      toString: { value: () => this.#otherNamesRead.set('reply', 'length') && String(input) },
    })
  }
}
