// An HTTP agent that answers questions about an uploaded CSV file (plain fields, no quoting).
import { createServer } from 'node:http'

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0)

const MEASURES = {
  total: sum,
  average: (numbers) => sum(numbers) / numbers.length,
  highest: (numbers) => Math.max(...numbers),
  lowest: (numbers) => Math.min(...numbers),
}

function answer(question, csv) {
  const [columns, ...rows] = csv
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(','))
  const asked = /(total|average|highest|lowest) (\w+)(?: by (\w+))?/.exec(question.toLowerCase())
  if (!asked) return { final_message: `Ask for one of: ${Object.keys(MEASURES).join(', ')}.` }

  const [, measure, column, groupBy] = asked
  const unknown = [column, groupBy].find((name) => name && !columns.includes(name))
  if (unknown) return { final_message: `There is no column "${unknown}". Columns: ${columns.join(', ')}.` }

  const groups = new Map()
  for (const row of rows) {
    const group = groupBy ? row[columns.indexOf(groupBy)] : `${measure} ${column}`
    groups.set(group, [...(groups.get(group) ?? []), Number(row[columns.indexOf(column)])])
  }
  const table = [...groups].map(([group, numbers]) => [group, MEASURES[measure](numbers)])
  return {
    final_message: table.map((row) => row.join(': ')).join('\n'),
    artifacts: { files: [{ name: 'answer.csv', content: table.join('\n') }] },
  }
}

/** With `http.files` the request is multipart: the session input is `payload`, and each upload is in `files`. */
async function run(request) {
  const body = new Response(Buffer.concat(await request.toArray()), { headers: request.headers })
  const form = await body.formData()
  const { messages } = JSON.parse(form.get('payload'))
  return { exit_code: 0, ...answer(messages.at(-1).content, await form.get('files').text()) }
}

createServer(async (request, response) => {
  if (request.method !== 'POST') return response.end('ready')
  const result = await run(request).catch((error) => ({ exit_code: 1, stderr: error.stack }))
  response.setHeader('content-type', 'application/json').end(JSON.stringify(result))
}).listen(process.env.PORT, '127.0.0.1')
