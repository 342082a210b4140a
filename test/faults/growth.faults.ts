// CPU time and peak memory of a whole run as an agent's output grows tenfold, by GNU time, with a secret to mask.
import { expect, test } from 'vitest'
import { createProject, REPOSITORY } from '../support/project.js'
import { contains, suiteFiles } from '../support/suite.js'

const LINE = 'the quick brown fox jumps over the lazy dog, twice\n'
const text = (bytes) => Buffer.alloc(bytes, LINE).toString()
const call = (index) => ({
  role: 'tool_call',
  tool_call: { id: `${index}`, name: 'read', arguments: { note: LINE } },
})

const KINDS = {
  'reply bytes': [[100_000, 1_000_000, 10_000_000], (size) => ({ final_message: text(size) })],
  'transcript entries': [
    [1000, 10_000, 100_000],
    (size) => ({ transcript: Array.from({ length: size }, (_, index) => call(index)) }),
  ],
  'artifact bytes': [
    [1_000_000, 10_000_000, 100_000_000],
    () => ({ artifacts: { generated_files: ['made.txt'] } }),
  ],
}

async function measure(size, result) {
  const project = createProject({
    ...suiteFiles({
      folder: 'skill',
      custom: { local: { command: 'sh', args: ['${skill_dir}/agent.sh'] } },
      files: {
        'agent.sh': `${result.artifacts ? `yes '${LINE.trim()}' | head -c ${size} > made.txt\n` : ''}cat "$HOME/result.json"\n`,
      },
      cases: { one: contains('fox') },
    }),
    '../home/result.json': { exit_code: 0, final_message: 'fox', ...result },
  })
  const args = ['-f', '%U %S %M', '-o', 'usage.txt', 'node', `${REPOSITORY}/dist/main/cli.js`, 'run']
  const { code } = await project.start('/usr/bin/time', args, { env: { MY_TOKEN: 'made-up-0123456789' } })
    .done
  expect(code).toBe(0)
  const [user, system, kibibytes] = project.read('usage.txt').split(' ').map(Number)
  return { size, seconds: user + system, mebibytes: kibibytes / 1024 }
}

test.each(Object.keys(KINDS))(
  'ten times the %s cost less than ten times the time and the memory',
  async (kind) => {
    const [sizes, resultOf] = KINDS[kind]
    const runs = []
    for (const size of sizes) runs.push(await measure(size, resultOf(size)))
    console.log(
      runs
        .map((run) => `${run.size} ${kind}: ${run.seconds.toFixed(1)} s, ${run.mebibytes.toFixed(0)} MiB`)
        .join('\n'),
    )

    expect(runs[2].seconds).toBeLessThan(10 * runs[1].seconds)
    expect(runs[2].mebibytes).toBeLessThan(10 * runs[1].mebibytes)
  },
)
