import { Session } from 'node:inspector/promises'

export type UserFunction = (...given: never[]) => unknown

/** How often each name stands in a function. */
export type Names = Map<string, number>

const HANDOVER = Symbol.for('evalcase.inspected')
const SLOT = `process[Symbol.for('${HANDOVER.description}')]`
const handover = process as unknown as Record<symbol, unknown>

/** The variables that a function closes over. Only the inspector can give them. */
export class Closures {
  readonly #session = new Session()
  readonly #files = new Map<string, string>()

  async open(): Promise<void> {
    this.#session.connect()
    this.#session.on('Debugger.scriptParsed', ({ params }) => this.#files.set(params.scriptId, params.url))
    await this.#session.post('Debugger.enable')
    await this.#session.post('Debugger.disable')
  }

  close(): void {
    this.#session.disconnect()
    delete handover[HANDOVER]
  }

  #propertiesOf(objectId = '') {
    return this.#session.post('Runtime.getProperties', { objectId, ownProperties: true })
  }

  async #internalsOf(fn: UserFunction) {
    handover[HANDOVER] = fn
    const { result } = await this.#session.post('Runtime.evaluate', { expression: SLOT })
    const { internalProperties = [] } = await this.#propertiesOf(result.objectId)
    return (name: string) => internalProperties.find((each) => each.name === name)?.value
  }

  async #fetch(objectId: string): Promise<unknown> {
    const functionDeclaration = `function () { ${SLOT} = this }`
    await this.#session.post('Runtime.callFunctionOn', { objectId, functionDeclaration })
    return handover[HANDOVER]
  }

  /** The function that `bind` made this one of, or else itself. */
  async unbound(fn: UserFunction): Promise<UserFunction> {
    const target = /^bound /.test(fn.name) && (await this.#internalsOf(fn))('[[TargetFunction]]')?.objectId
    return target ? this.unbound((await this.#fetch(target)) as UserFunction) : fn
  }

  /** The objects among `names`, or undefined for a function of Node's or of a package's. */
  async of(fn: UserFunction, names: Names): Promise<Map<string, unknown> | undefined> {
    const internal = await this.#internalsOf(fn)
    const file = this.#files.get(internal('[[FunctionLocation]]')?.value?.scriptId)
    if (!file || /^node:|[\\/]node_modules[\\/]/.test(file)) return undefined
    const variables = new Map<string, unknown>()
    for (const { value: scope } of (await this.#propertiesOf(internal('[[Scopes]]')?.objectId)).result) {
      if (!scope?.objectId || scope.description === 'Global') continue
      for (const { name, value } of (await this.#propertiesOf(scope.objectId)).result) {
        if (!names.has(name) || variables.has(name) || !value?.objectId) continue
        variables.set(name, await this.#fetch(value.objectId))
      }
    }
    return variables
  }
}
