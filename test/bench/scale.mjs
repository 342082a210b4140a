// The rows that have no hand-written test beside them.
import { join } from 'node:path'
import { runtimeCost } from '../environment/runtime-cost.mjs'
import { measure, median } from './measure.mjs'
import { caseYaml, evalProject, REPOSITORY, range, writeFiles } from './work.mjs'

const EVALCASE = [process.execPath, join(REPOSITORY, 'dist/main/cli.js')]

async function timed(work, runs) {
  const { peakMiB } = await measure(work, { memory: true })
  const seconds = []
  while (seconds.length < runs) seconds.push((await measure(work)).seconds)
  return { seconds: median(seconds), peakMiB }
}

const row = (title, { seconds, peakMiB }, floor) =>
  `| ${title} | ${seconds.toFixed(2)} s | ${floor ? `${floor.toFixed(2)} s | ${(seconds / floor).toFixed(2)}×` : '|'} | ${Math.round(peakMiB)} MiB | |`

/** The floor is the agent's own time: three waves of four seconds. */
export async function concurrency(cwd, url) {
  const work = evalProject(cwd, { suites: 24, cases: 3, url: `${url}?delay=4000` })
  const measured = await timed({ ...work, env: { EVALCASE_CONCURRENCY: '24' } }, 3)
  return [row('24 suites of 3 cases of 4 s, `--concurrency 24`', measured, 12)]
}

export async function dataset(cwd) {
  const suite = (files) => `engine: { name: codex }\ncases:\n  files: [${files}]\n`
  const sources = {
    'case files': (count) => ({
      'evals/eval.yaml': suite('evals/cases/*.yaml'),
      ...Object.fromEntries(range(count).map((index) => [`evals/cases/case-${index}.yaml`, caseYaml(index)])),
    }),
    'CSV rows': (count) => ({
      'evals/eval.yaml': suite('evals/case.yaml'),
      'evals/case.yaml': `each: evals/rows.csv\n${caseYaml('{{n}}')}`,
      'evals/rows.csv': `n\n${range(count).join('\n')}\n`,
    }),
  }
  const rows = []
  for (const [name, count] of [
    ['case files', 10_000],
    ['CSV rows', 1000],
    ['CSV rows', 10_000],
    ['CSV rows', 100_000],
  ]) {
    const folder = join(cwd, `${name}-${count}`)
    writeFiles(folder, sources[name](count))
    const work = {
      command: [...EVALCASE, 'validate'],
      cwd: folder,
      proof: new RegExp(`loaded ${count} case`),
    }
    rows.push(row(`\`validate\`, ${count.toLocaleString('en')} ${name}`, await timed(work, 3)))
  }
  return rows
}

/** The difference between two sizes of suite leaves out what starting the sandbox's runtime costs once. */
export async function sandbox(cwd) {
  const [few, many] = [10, 110]
  const secondsOf = async (cases, type) => {
    const work = evalProject(join(cwd, `${type}-${cases}`), { suites: 1, cases, atOnce: 1 })
    return (await timed({ ...work, env: { EVALCASE_ENVIRONMENT: type } }, 3)).seconds
  }
  const perCase = async (type) =>
    ((await secondsOf(many, type)) - (await secondsOf(few, type))) / (many - few)
  const [added, own] = [((await perCase('sandbox')) - (await perCase('none'))) * 1000, await runtimeCost()]
  return [
    `| What \`sandbox\` adds to a case | ${added.toFixed(0)} ms | ${own.toFixed(0)} ms | ${(added / own).toFixed(2)}× | | |`,
  ]
}
