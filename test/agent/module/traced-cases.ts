// Cases for a traced agent on the shop's model, whose tool `ask` asks another agent to look the order up.
const asks = (prompt, rule) => ({ input: { prompt }, expect: { rules: [rule] } })
const KINDS = {
  order: asks('call get_order', { tool_called: { name: 'get_order', args: { id: '7' } } }),
  refund: asks('call refund', { tool_called: { name: 'refund' } }),
  nested: asks('call ask', { tool_not_called: { name: 'get_order' } }),
  idle: asks('hello', { tool_not_called: { name: 'get_order' } }),
}
const OUTCOMES = {
  order: ['PASS', ['get_order'], ['success'], 20],
  refund: ['PASS', ['refund'], ['error'], 20],
  nested: ['FAIL', ['ask', 'get_order'], ['success', 'success'], 40],
  idle: ['PASS', [], [], 10],
}

const times = (copies, byKind) =>
  Object.fromEntries(
    Object.entries(byKind).flatMap(([kind, value]) =>
      Array.from({ length: copies }, (_, n) => [`${kind}-${n}`, value]),
    ),
  )

export const tracedCases = (copies) => times(copies, KINDS)
export const tracedOutcomes = (copies) => times(copies, OUTCOMES)

/** Gives each case's status, calls, their outcomes and its input tokens, to compare with `tracedOutcomes`. */
export function outcomesOf({ rows, json }) {
  const outcomes = Object.entries(rows).map(([id, { status, input_tokens }]) => {
    const [{ transcript }] = json(`${id}/with_skill/attempt.json`).turns
    const calls = transcript.flatMap(({ tool_call }) => tool_call?.name ?? [])
    return [
      id,
      [status, calls, transcript.flatMap(({ tool_result }) => tool_result?.status ?? []), input_tokens],
    ]
  })
  return Object.fromEntries(outcomes)
}
