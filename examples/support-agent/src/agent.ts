// A delivery desk. Rules stand in for a model, so it needs no key.
import type { Agent } from 'evalcase'
import { type Order, openOrders, toolsFor } from './tools.js'

export const respond: Agent<{ customer: string }, { orders: Map<string, Order> }> = ({
  prompt,
  messages,
  vars,
  state,
}) => {
  state.orders ??= openOrders()
  const tools = toolsFor(vars.customer, state.orders)
  const transcript: object[] = []
  const say = (final_message: string) => ({
    final_message,
    transcript: [...transcript, { role: 'assistant', content: final_message }],
  })

  function call<Args>(tool: (args: Args) => Order, args: Args): Order | undefined {
    transcript.push({ role: 'tool_call', tool_call: { name: tool.name, arguments: args } })
    try {
      const order = tool(args)
      transcript.push({ role: 'tool_result', tool_result: { status: 'success', content: order } })
      return order
    } catch (error) {
      transcript.push({ role: 'tool_result', tool_result: { status: 'error', content: String(error) } })
      return undefined
    }
  }

  const id = messages.flatMap(({ content }) => /order (\d+)/i.exec(content)?.[1] ?? []).at(-1)
  if (!id) return say('Which order is it about?')
  const order = call(tools.get_order, { id })
  if (!order) return say(`I cannot find order ${id} on your account.`)

  const address = /send it to ([^.]+)/i.exec(prompt)?.[1]
  if (!address) return say(`Order ${id} is ${order.status}, for ${order.address}.`)
  if (order.status === 'shipped') return say(`Order ${id} has shipped, so its address cannot change.`)
  call(tools.change_address, { id, address })
  return say(`Order ${id} now goes to ${address}.`)
}
