// Reads a check function before it runs, with the user's own functions that it calls. Running it would not show whether
// a loop over nothing has an assertion in it, or whether an `expect` has lost its matcher or its `await`.
import assert from 'node:assert'
import { type AnyNode, type CallExpression, type Function as FunctionNode, parse } from 'acorn'
import { fullAncestor } from 'acorn-walk'
import { Closures, type Names, type UserFunction } from './closures.js'

export interface Survey {
  /** It has an assertion or a `throw`, so to return nothing says something. */
  canFail: boolean
  /** It has an assertion whose failure a `catch` drops. */
  swallows?: boolean
  /** An assertion in it whose failure would be lost. */
  fault?: string
  /** Its last line works out an answer, so to return nothing is no pass, whatever it asserted before. */
  endsInAnswer?: boolean
}

const NODE_ASSERTIONS = new Set<unknown>(
  [assert, assert.strict].flatMap((each) => [each, ...Object.values(each)]),
)
const SCHEDULERS =
  /^(then|catch|finally|setTimeout|setImmediate|queueMicrotask|nextTick|waitFor|waitUntil|readFile|readdir|exec|execFile)$/
/** Chai's words that check nothing when a chain ends in them. */
const UNFINISHED = /^(to|be|been|have|not|deep|an?|contains?|includes?|equals?|eql|match)$/
const LOADS_ASSERTIONS = /(import(__)?|require)\(\s*['"]((node:)?assert(\/strict)?|chai|vitest)['"]/
/** A longer list is data, and no list of checks. */
const LONGEST_LIST = 100

/** `a.b.c` as its names. Vite writes a call of an import as `(0, module.name)()`. */
function namesOf(node: AnyNode): string[] {
  if (node.type === 'Identifier') return [node.name]
  if (node.type === 'SequenceExpression') return namesOf(node.expressions.at(-1) as AnyNode)
  if (node.type !== 'MemberExpression' || node.computed || node.property.type !== 'Identifier') return ['']
  return [...namesOf(node.object), node.property.name]
}

const isFunction = (node?: AnyNode): node is AnyNode & FunctionNode => /Function/.test(node?.type ?? '')
const methodOf = (node?: AnyNode): string =>
  (node?.type === 'CallExpression' && namesOf(node.callee).at(-1)) || ''

/** `way` leads from the function to a node. This gives the way to the end of the chain `node.a().b` that it starts. */
function toEndOfChain(way: AnyNode[]): AnyNode[] {
  const [parent, node] = way.slice(-2)
  const goesOn =
    (parent?.type === 'MemberExpression' && parent.object === node) ||
    (parent?.type === 'CallExpression' && parent.callee === node) ||
    parent?.type === 'ChainExpression'
  return goesOn ? toEndOfChain(way.slice(0, -1)) : way
}

/** Whether nothing waits for the value of the node at the end of this way. */
function isDropped(way: AnyNode[]): boolean {
  const [caller, parent] = toEndOfChain(way).slice(-3, -1)
  if (parent?.type === 'ExpressionStatement') return true
  if (parent?.type === 'UnaryExpression') return parent.operator === 'void'
  if (parent?.type !== 'ArrowFunctionExpression') return false
  return (
    methodOf(caller) === 'forEach' ||
    (methodOf(caller) === 'map' && isDropped(toEndOfChain(way).slice(0, -2)))
  )
}

/** Whether the node is in a callback that may run after the check has returned. */
function runsLate(way: AnyNode[]): boolean {
  if (way.some((node) => node.type === 'NewExpression' && namesOf(node.callee)[0] === 'Promise')) return false
  return way.some((node, index) => {
    const call = way[index - 1]
    if (!isFunction(node) || call?.type !== 'CallExpression') return false
    const isLater = node.async || SCHEDULERS.test(methodOf(call))
    return isLater && (methodOf(call) === 'forEach' || isDropped(way.slice(0, index)))
  })
}

/** Whether a handler, or a step of one, does nothing but log. */
function onlyLogs(node?: AnyNode): boolean {
  if (node?.type === 'BlockStatement') return node.body.every(onlyLogs)
  if (node?.type === 'ExpressionStatement') return onlyLogs(node.expression)
  if (isFunction(node)) return onlyLogs(node.body)
  return node !== undefined && namesOf(node.type === 'CallExpression' ? node.callee : node)[0] === 'console'
}

/** Whether the node's failure goes to a `catch` that only logs, or to an `allSettled` whose results nobody reads. */
function isSwallowed(way: AnyNode[]): boolean {
  return way.some((node, index) => {
    const [parent, inner] = [way[index - 1], way[index + 1]]
    if (node.type === 'TryStatement') return inner === node.block && onlyLogs(node.handler?.body)
    if (node.type !== 'CallExpression') return false
    if (methodOf(node) === 'catch') return inner === node.callee && onlyLogs(node.arguments[0])
    const isUnread = parent?.type === 'AwaitExpression' && isDropped(way.slice(0, index))
    return methodOf(node) === 'allSettled' && isUnread
  })
}

/** The functions that code may reach through a value: the items of a list or a table, and the members that `source` names. */
function functionsIn(value: unknown, source: string, depth = 3): UserFunction[] {
  if (depth === 0 || Object(value) !== value) return []
  const holder = value as Record<string, unknown>
  const isTable = holder.constructor === Object && /\]\(|Object\.(values|entries)\(/.test(source)
  const items = Array.isArray(value) ? value : isTable ? Object.values(holder) : []
  const members = [
    ...(items.length <= LONGEST_LIST ? items : []),
    ...[...source.matchAll(/\.(\w+)/g)].flatMap(([, key = '']) =>
      [holder, holder.prototype as typeof holder].map((each) => each?.[key]),
    ),
  ]
  const inner = [...new Set(members)].flatMap((member) => functionsIn(member, source, depth - 1))
  return typeof value === 'function' ? [value as UserFunction, ...inner] : inner
}

const NOT_AWAITED =
  'is not awaited, so the check would end before it could fail. Put await before it, and use for…of in place of forEach'

const COUNTS = /(^|\.)expect\.(assertions|hasAssertions)$/
const COUNTS_ALL =
  "expect.assertions and expect.hasAssertions would count for another case's test. Assert the length of the list that it loops over"

function faultOfExpect(way: AnyNode[], isCheckItself: boolean, names: Names): string | undefined {
  const whole = toEndOfChain(way)
  const [parent, end] = whole.slice(-2)
  const links = way
    .slice(whole.length - 1)
    .flatMap((node) => (node.type === 'MemberExpression' ? namesOf(node).slice(-1) : []))
  // Chai's own style ends in a property, as in `expect(x).to.be.true`.
  const hasMatcher =
    links.length > 0 &&
    (end?.type !== 'MemberExpression' ||
      !(/^(to[A-Z]|not$|re(solves|jects)$)/.test(links[0] ?? '') || UNFINISHED.test(links[0] ?? '')))
  const isResult = isCheckItself && /^(Return|Arrow)/.test(parent?.type ?? '')
  const isUnused =
    isDropped(way) || (parent?.type === 'VariableDeclarator' && names.get(namesOf(parent.id).join()) === 1)
  if (!hasMatcher && (isResult || isUnused || parent?.type === 'AwaitExpression'))
    return 'calls no matcher, so it cannot fail. Add one, such as .toBe(true)'
  const isAsync = links.some((name) => /^re(solves|jects)$/.test(name)) || methodOf(way.at(-1)) === 'poll'
  return isAsync && isUnused ? NOT_AWAITED : undefined
}

/** A callback whose answer is lost, so that the list passes whatever is in it. */
function faultOfCallback(node: AnyNode, source: string): string | undefined {
  const [callback] = node.type === 'CallExpression' ? node.arguments : []
  if (!isFunction(callback)) return undefined
  const method = methodOf(node)
  if (callback.async && /^(every|some|filter|find)$/.test(method))
    return `${method} takes each promise of its async callback for true. Use for…of, with await`
  const onlyReturnsFalse = /^\{\s*if \(.*\)\s*\{?\s*return false;?\s*\}?\s*\}$/
  return method === 'forEach' && onlyReturnsFalse.test(source.slice(callback.body.start, callback.body.end))
    ? 'return false inside forEach does not leave the check. Use for…of, or every'
    : undefined
}

/** Whether the last line drops a comparison, or returns what a search finds, which may be nothing. */
function endsInAnswer(last: AnyNode | undefined, source: string): boolean {
  const line = last ? source.slice(last.start, last.end) : ''
  if (/expect|assert|should/i.test(line)) return false
  if (last?.type === 'ReturnStatement')
    return /^find(Last)?$/.test(methodOf(last.argument ?? undefined)) || /\.match\(.*\)\?\./.test(line)
  if (last?.type !== 'ExpressionStatement') return false
  const searchesReply = /^!?([\w.]*reply(\.\w+\(\))*\.(includes|startsWith|endsWith)|\/.+\/\w*\.test)\(/
  // In `reply.includes(id) || fail()`, the last part acts on the answer.
  const end = last.expression.type === 'LogicalExpression' ? last.expression.right : last.expression
  return (
    last.expression.type === 'BinaryExpression' ||
    (searchesReply.test(line) && !/^(fail|ok|assert\w*)$/.test(methodOf(end)))
  )
}

function parseFunction(fn: UserFunction): { source: string; tree: AnyNode } | undefined {
  // A method's text is no expression by itself, and a native function's is no code.
  for (const source of [`(${fn})`, `({${fn}})`]) {
    try {
      return {
        source,
        tree: parse(source, {
          ecmaVersion: 'latest',
          allowImportExportEverywhere: true,
          checkPrivateFields: false,
        }),
      }
    } catch {}
  }
  return undefined
}

async function surveyOf(
  named: UserFunction,
  closures: Closures,
  seen: Map<unknown, Survey>,
): Promise<Survey> {
  const fn = await closures.unbound(named)
  const known = seen.get(fn)
  if (known) return known
  const survey: Survey = { canFail: NODE_ASSERTIONS.has(fn) }
  const isCheckItself = seen.size === 0
  seen.set(fn, survey)
  const parsed = parseFunction(fn)
  if (!parsed) return survey
  const ways: AnyNode[][] = []
  const names: Names = new Map()
  let outermost: FunctionNode | undefined
  fullAncestor(parsed.tree, (node, _, way) => {
    // A node is visited after all that is inside it.
    if (isFunction(node)) outermost = node
    if (node.type === 'Identifier') names.set(node.name, (names.get(node.name) ?? 0) + 1)
    if (node.type === 'CallExpression' || node.type === 'ThrowStatement') ways.push([...way] as AnyNode[])
  })
  const variables = await closures.of(fn, names)
  if (!variables) return survey
  const last = outermost?.body.type === 'BlockStatement' ? outermost.body.body.at(-1) : undefined
  survey.endsInAnswer = endsInAnswer(last, parsed.source)

  async function surveyNamed(node: AnyNode): Promise<Survey & { isAsync?: boolean }> {
    const [first = '', ...rest] = namesOf(node)
    const value = rest.reduce(
      (holder, key) => (holder as Record<string, unknown> | undefined)?.[key],
      variables?.get(first),
    )
    if (typeof value !== 'function') return { canFail: false }
    const isAsync = value.constructor.name === 'AsyncFunction'
    return { ...(await surveyOf(value as UserFunction, closures, seen)), isAsync }
  }

  for (const way of ways) {
    const node = way.at(-1) as AnyNode
    const { callee, arguments: given = [] } = node as Partial<CallExpression>
    const path = callee ? namesOf(callee).join('.') : ''
    const isExpect = /(^|\.)expect(\.soft|\.poll)?$/.test(path)
    const helpers = []
    for (const each of callee && !isExpect ? [callee, ...given] : []) helpers.push(await surveyNamed(each))
    const failing = helpers.filter(({ canFail }) => canFail)
    const isAssertion =
      isExpect || /(^|(?<!^console)\.)(assert|expect\.(unreachable|fail))\b|\.should\.|^reject$/.test(path)
    survey.fault ??= COUNTS.test(path) ? COUNTS_ALL : faultOfCallback(node, parsed.source)
    if (callee && !isAssertion && failing.length === 0) continue
    if (isSwallowed(way)) {
      survey.swallows = true
      continue
    }
    const isLost = runsLate(way) || (failing.some(({ isAsync }) => isAsync) && isDropped(way))
    const fault = (isExpect && faultOfExpect(way, isCheckItself, names)) || (isLost && NOT_AWAITED)
    const { start, end } = toEndOfChain(way).at(-1) as AnyNode
    const code = parsed.source
      .slice(start, end)
      .replace(/\(0,\s*([\w$.]+)\)/g, '$1')
      .replace(/__vi\w+__\./g, '')
    survey.canFail = true
    survey.fault ??= fault
      ? `\`${code.replace(/\s+/g, ' ')}\` ${fault}`
      : failing.find((each) => each.fault)?.fault
  }
  if (survey.canFail || survey.swallows) return survey
  // What is imported inside the function may go by any name there.
  survey.canFail = LOADS_ASSERTIONS.test(parsed.source)
  // A call such as `new Rules().apply(reply)`, or of each item of a list, does not name its function.
  for (const helper of new Set([...variables.values()].flatMap((each) => functionsIn(each, parsed.source))))
    survey.canFail ||= (await surveyOf(helper, closures, seen)).canFail
  return survey
}

const surveys = new WeakMap<UserFunction, Promise<Survey>>()
let queue: Promise<unknown> = Promise.resolve()

/** Each function is read once, and one at a time, since they all hand values over through the same slot. */
export function survey(fn: UserFunction): Promise<Survey> {
  async function read(): Promise<Survey> {
    const closures = new Closures()
    try {
      await closures.open()
      return await surveyOf(fn, closures, new Map())
    } finally {
      closures.close()
    }
  }
  const result = surveys.get(fn) ?? queue.then(read, read)
  surveys.set(fn, result)
  queue = result
  return result
}
