// Wall time and peak memory of a whole command, with everything that it starts.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'

const SAMPLE_MS = 100

function residentMiB(pid) {
  try {
    const own =
      Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))?.[1] ?? 0) / 1024
    const children = readdirSync(`/proc/${pid}/task`).flatMap((thread) =>
      readFileSync(`/proc/${pid}/task/${thread}/children`, 'utf8').split(' ').filter(Boolean),
    )
    return children.reduce((sum, child) => sum + residentMiB(child), own)
  } catch {
    return 0
  }
}

export function start([command, ...args], cwd, env = {}) {
  const { PATH, HOME, TMPDIR } = process.env
  const child = spawn(command, args, {
    cwd,
    env: { PATH, HOME, TMPDIR, NO_COLOR: '1', ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
  })
  let output = ''
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => {
      output += text
    })
  }
  return { child, output: () => output }
}

/** Throws unless the command succeeds and prints `proof`, so that a run which did less is never a figure. */
export async function measure({ command, cwd, env, proof }, { memory = false } = {}) {
  const startedAt = performance.now()
  const { child, output } = start(command, cwd, env)
  let peakMiB = 0
  const sample = () => {
    peakMiB = Math.max(peakMiB, residentMiB(child.pid))
  }
  const sampler = memory ? setInterval(sample, SAMPLE_MS) : undefined
  const [code] = await once(child, 'close')
  clearInterval(sampler)
  if (code !== 0 || !proof.test(output()))
    throw new Error(`${command.join(' ')} failed in ${cwd}:\n${output().slice(-3000)}`)
  return { seconds: (performance.now() - startedAt) / 1000, peakMiB }
}

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b)
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2
}
