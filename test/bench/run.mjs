// npm run bench [-- ROW...] [--runs N]. It prints the table of docs/performance.md, and needs Linux.
import fs from 'node:fs'
import { cpus, tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { runOnLoopbackOnly } from '../support/isolated.mjs'
import { measure, median } from './measure.mjs'
import { installPeer, PEERS } from './peers.mjs'
import { concurrency, dataset, sandbox } from './scale.mjs'
import { saveToVerdict } from './watch.mjs'
import {
  evalProject,
  floorProject,
  scoredProject,
  startAgentServer,
  storingProject,
  unitTestProject,
} from './work.mjs'

const { values, positionals } = parseArgs({ allowPositionals: true, options: { runs: { type: 'string' } } })
const peers = positionals.filter((name) => name in PEERS)
if (peers.length > 0 && !process.env.BENCH_ISOLATED) {
  for (const name of peers) installPeer(name)
  process.exit(runOnLoopbackOnly(import.meta.filename, process.argv.slice(2), { BENCH_ISOLATED: '1' }))
}
const url = await startAgentServer()
const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'evalcase-bench-')))
process.on('exit', () => fs.rmSync(scratch, { recursive: true, force: true }))

const SCALE = { concurrency, dataset, sandbox }
const ROWS = {
  one: { title: '1 case', cases: 1, runs: 15 },
  local: { title: '2,000 local cases', cases: 2000 },
  http: { title: '2,000 HTTP cases', cases: 2000, url },
  module: { title: '2,000 module cases', cases: 2000, module: true, runs: 9 },
  python: {
    title: '2,000 Python cases, against the module cases',
    cases: 2000,
    module: true,
    python: true,
    runs: 5,
    floor: (cwd, work) => evalProject(cwd, { ...work, python: false }),
  },
  import: {
    title: '200 Python cases with an import of 2 s, against none',
    cases: 200,
    module: true,
    python: true,
    importSeconds: 2,
    floor: (cwd, work) => evalProject(cwd, { ...work, importSeconds: 0 }),
  },
  storing: {
    title: 'The same by hand, parsed and stored',
    cases: 2000,
    module: true,
    runs: 9,
    project: storingProject,
  },
  suites: { title: '200 suites of 5 cases', suites: 200, cases: 5, runs: 1 },
  slow: {
    title: '1,024 HTTP cases of 2 s, 256 at once',
    cases: 1024,
    atOnce: 256,
    url: `${url}?delay=2000`,
  },
  many: { title: '20,000 local cases', cases: 20_000, runs: 1 },
  large: { title: '500 HTTP cases with 1 MiB replies', cases: 500, url: `${url}?bytes=${1 << 20}` },
  scores: {
    title: '10,000 rows with five scores each, beside none',
    sides: (folder) => [
      scoredProject(folder('ours'), 10_000, true),
      scoredProject(folder('floor'), 10_000, false),
    ],
  },
  idle: { title: 'One unit test and no suite', runs: 21 },
}
const names = positionals.length > 0 ? positionals : [...Object.keys(ROWS), 'watch', ...Object.keys(SCALE)]

/** The two take turns, so that a drift in the machine's speed falls on both. Sampling memory has a run of its own. */
async function compare(title, ours, floor, runs) {
  const memory = [await measure(ours, { memory: true }), await measure(floor, { memory: true })]
  const pairs = []
  for (let run = 0; run < Number(values.runs ?? runs); run++)
    pairs.push([(await measure(ours)).seconds, (await measure(floor)).seconds])
  const cells = [
    title,
    ...[0, 1].map((side) => `${median(pairs.map((pair) => pair[side])).toFixed(2)} s`),
    `${median(pairs.map(([a, b]) => a / b)).toFixed(2)}×`,
    ...memory.map(({ peakMiB }) => `${Math.round(peakMiB)} MiB`),
  ]
  console.log(`| ${cells.join(' | ')} |`)
}

async function runRow(name) {
  const folder = (side) => join(scratch, `${name}-${side}`)
  if (name === 'watch') {
    const seconds = await saveToVerdict(folder('ours'), 200, 7)
    return console.log(`| Save to verdict in watch mode, 200 cases | ${seconds.toFixed(2)} s | | | | |`)
  }
  if (name in SCALE) return console.log((await SCALE[name](folder('ours'), url)).join('\n'))
  if (name in PEERS) {
    for (const row of PEERS[name].rows) {
      const work = { suites: 1, atOnce: 8, ...ROWS[row] }
      await compare(
        `${name}: ${work.title}`,
        PEERS[name].project(folder(row), work),
        floorProject(folder(`${row}-floor`), work),
        3,
      )
    }
    return
  }
  if (!ROWS[name])
    throw new Error(
      `no row ${name}. Rows: ${[...Object.keys(ROWS), 'watch', ...Object.keys(SCALE), ...Object.keys(PEERS)].join(', ')}`,
    )
  const work = { suites: 1, atOnce: 8, runs: 3, project: evalProject, floor: floorProject, ...ROWS[name] }
  if (work.sides) return compare(work.title, ...work.sides(folder), work.runs)
  const sides = work.cases
    ? [work.project(folder('ours'), work), work.floor(folder('floor'), work)]
    : [unitTestProject(folder('ours'), true), unitTestProject(folder('floor'), false)]
  await compare(work.title, ...sides, work.runs)
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}\n`)
console.log('| Work | Time | Floor | Ratio | Memory | Floor |\n|---|---|---|---|---|---|')
for (const name of names) await runRow(name)
