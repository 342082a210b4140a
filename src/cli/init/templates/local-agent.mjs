import { readFileSync } from 'node:fs'

// Replace this with a call to your agent.
async function respond(messages) {
  const sum = /(\d+) plus (\d+)/.exec(messages.at(-1).content)
  return sum ? `That is ${Number(sum[1]) + Number(sum[2])}.` : 'I can only add numbers.'
}

const { messages } = JSON.parse(readFileSync(process.argv[2], 'utf8'))
// stdout is for this one JSON object. Log with console.error.
console.log(JSON.stringify({ exit_code: 0, final_message: await respond(messages) }))
