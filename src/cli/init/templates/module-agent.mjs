// Replace this with a call to your agent. It may return text, or what the AI SDK, @openai/agents or LangGraph return.
export function respond({ prompt }) {
  const sum = /(\d+) plus (\d+)/.exec(prompt)
  return sum ? `That is ${Number(sum[1]) + Number(sum[2])}.` : 'I can only add numbers.'
}
