import { readFileSync, writeFileSync } from 'node:fs'

// Replace this with a call to your agent.
async function respond(messages) {
  const sum = /(\d+) plus (\d+)/.exec(messages.at(-1).content)
  return sum ? `That is ${Number(sum[1]) + Number(sum[2])}.` : 'I can only add numbers.'
}

const [inputFile, outputFile] = process.argv.slice(2)
const { messages } = JSON.parse(readFileSync(inputFile, 'utf8'))
writeFileSync(outputFile, JSON.stringify({ exit_code: 0, final_message: await respond(messages) }))
