// A support agent that looks up and refunds orders. It is started once a turn and gets only that turn's message,
// so it keeps what it knows in a file named after the session.
import { randomUUID } from 'node:crypto'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'

const REFUND_LIMIT = 500

const load = (file) => JSON.parse(readFileSync(file, 'utf8'))
const save = (file, data) => writeFileSync(file, JSON.stringify(data, null, 2))

const TOOLS = {
  get_order: ({ id }) => load('orders.json')[id] ?? null,
  issue_refund({ id, amount }) {
    const orders = load('orders.json')
    orders[id].refunded += amount
    save('orders.json', orders)
    return { refunded: orders[id].refunded }
  },
  request_approval({ id, amount }) {
    save(`approval-${id}.json`, { id, amount })
    return { ticket: `A-${id}` }
  },
}

const input = load(process.argv[2])
const message = input.messages.at(-1).content
const sessionId = input.session_id ?? randomUUID()
const sessionFile = `session-${sessionId}.json`
const session = existsSync(sessionFile) ? load(sessionFile) : {}
const transcript = [{ role: 'user', content: message }]

function useTool(name, args) {
  const id = randomUUID()
  const result = TOOLS[name](args)
  transcript.push(
    { role: 'tool_call', tool_call: { id, name, arguments: args } },
    { role: 'tool_result', tool_result: { call_id: id, status: 'success', content: JSON.stringify(result) } },
  )
  return result
}

function lookUp(id) {
  const order = useTool('get_order', { id })
  session.order = order && { id, left: order.total - order.refunded }
  if (!order) return `I cannot find order ${id}.`
  return `Order ${id}: ${order.item}, total $${order.total}, refunded $${order.refunded}.`
}

function refund(amount) {
  if (!session.order) return 'Which order is this about?'
  const { id, left } = session.order
  if (amount > left) return `Only $${left} of order ${id} is left to refund.`
  // A bug, kept for evals/failing.yaml to find: earlier refunds do not count towards the limit.
  if (amount > REFUND_LIMIT) {
    const { ticket } = useTool('request_approval', { id, amount })
    return `A refund above $${REFUND_LIMIT} needs approval. I have opened ticket ${ticket}.`
  }
  useTool('issue_refund', { id, amount })
  session.order.left -= amount
  return `Done, I have refunded $${amount}.`
}

function respond() {
  const amount = /refund\D*\$(\d+)/i.exec(message)?.[1]
  if (amount) return refund(Number(amount))
  const id = /order (\d+)/i.exec(message)?.[1]
  return id ? lookUp(id) : 'I can look up an order, or refund an amount of it.'
}

const reply = respond()
transcript.push({ role: 'assistant', content: reply })
save(sessionFile, session)
console.log(JSON.stringify({ exit_code: 0, session_id: sessionId, final_message: reply, transcript }))
