// What the sandbox runtime itself costs for one command, to which the benchmark holds `sandbox`.
import { execFileSync } from 'node:child_process'
import fs from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

/** The milliseconds that confining adds to a command, as a median of `count`. It changes the working folder meanwhile. */
export async function runtimeCost(count = 30) {
  const { SandboxManager } = await import('@anthropic-ai/sandbox-runtime')
  const [before, folder] = [process.cwd(), fs.mkdtempSync(join(tmpdir(), 'evalcase-bench-'))]
  const installed = fileURLToPath(new URL('..', import.meta.resolve('@anthropic-ai/sandbox-runtime')))
  process.chdir(folder)
  await SandboxManager.initialize({
    network: { allowedDomains: [], deniedDomains: [] },
    filesystem: { denyRead: [homedir()], allowRead: [installed], allowWrite: [folder], denyWrite: [] },
  })
  async function median(wrap) {
    const times = []
    while (times.length < count) {
      const start = performance.now()
      execFileSync('sh', ['-c', await wrap('true')])
      SandboxManager.cleanupAfterCommand()
      times.push(performance.now() - start)
    }
    return times.sort((a, b) => a - b)[count >> 1]
  }
  try {
    return (await median((text) => SandboxManager.wrapWithSandbox(text))) - (await median((text) => text))
  } finally {
    await SandboxManager.reset()
    process.chdir(before)
    fs.rmSync(folder, { recursive: true })
  }
}
