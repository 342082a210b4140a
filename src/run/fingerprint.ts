// A digest of what an agent is and of what it is asked, which tells whether a recording still stands for it.
import { createHash } from 'node:crypto'
import { createReadStream } from 'node:fs'
import { join } from 'node:path'
import { caseDependencies, suiteDependencies } from '../suite/dependencies.js'
import type { Case, Suite, Variant } from '../suite/types.js'
import { type FileSet, findFiles } from '../system/globs.js'
import { isObject } from '../system/json.js'
import type { Masker } from '../system/mask.js'

/** Where a value is written changes nothing for the agent. */
function withoutPlaces(_key: string, value: unknown): unknown {
  return isObject(value) && typeof value.line === 'number' && typeof value.column === 'number'
    ? undefined
    : value
}

async function hashFile(file: string): Promise<string> {
  const hash = createHash('sha256')
  for await (const chunk of createReadStream(file)) hash.update(chunk)
  return hash.digest('hex')
}

async function hashSet(set: FileSet): Promise<string> {
  const hash = createHash('sha256')
  for (const path of await findFiles(set)) hash.update(`${path}\0${await hashFile(join(set.root, path))}`)
  return hash.digest('hex')
}

/** Reads each dependency once for a run of a suite. */
export class Fingerprints {
  readonly #contents = new Map<string, Promise<string>>()
  #shared: Promise<string> | undefined

  constructor(
    private readonly suite: Suite,
    private readonly masker: Masker,
  ) {}

  #digest(data: unknown): string {
    const json = JSON.stringify(data, withoutPlaces)
    return createHash('sha256').update(this.masker.text(json)).digest('hex')
  }

  #once(path: string, read: () => Promise<string>): Promise<string> {
    const content = this.#contents.get(path) ?? read()
    this.#contents.set(path, content)
    return content
  }

  async #ofSuite(): Promise<string> {
    const { engine, skills, setupSteps, declaredEnv, simulator } = this.suite
    const contents = await Promise.all(suiteDependencies(this.suite).map(hashSet))
    const keyless = { ...engine, connection: { ...engine.connection, apiKey: undefined } }
    return this.#digest([
      keyless,
      skills.map(({ name, target }) => [name, target]),
      setupSteps,
      declaredEnv,
      simulator,
      contents,
    ])
  }

  async of(evalCase: Case, variant: Variant): Promise<string> {
    const { id, turns, scenario, context, maxTurns, mcpServers } = evalCase
    const { sets, files } = caseDependencies(evalCase)
    this.#shared ??= this.#ofSuite()
    const contents = await Promise.all([
      this.#shared,
      ...sets.map((set) => this.#once(set.root, () => hashSet(set))),
      ...files.map((file) => this.#once(file, () => hashFile(file))),
    ])
    return this.#digest([id, variant, turns, scenario, context, maxTurns, mcpServers, contents])
  }
}
