// A process that holds the sandbox runtime and its proxy. The runtime keeps one list of hosts for a whole process.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname } from 'node:path'
import { createInterface } from 'node:readline'
import { RUN_PREFIX } from '../../system/scratch.js'
import type { Answer, Question } from './runtime.js'

const answer = (message: Answer): void => void process.stdout.write(`${JSON.stringify(message)}\n`)

// The path of the proxy's socket must be short, and the runtime searches its working folder for each command.
const folder = realpathSync(mkdtempSync(`/tmp/${RUN_PREFIX}`))
process.env.TMPDIR = folder
process.chdir(folder)
process.on('exit', () => rmSync(folder, { recursive: true, force: true }))
process.on('SIGTERM', () => process.exit())

const runtime = await import('@anthropic-ai/sandbox-runtime').catch((error: NodeJS.ErrnoException) => {
  if (!/MODULE_NOT_FOUND/.test(error.code ?? '')) throw error
  answer({ id: 0, lacks: 'package' })
  process.exit()
})
const sandbox = runtime.SandboxManager
const used = ['checkDependenciesAsync', 'initialize', 'wrapWithSandbox', 'cleanupAfterCommand'] as const
const missing = used.filter((name) => typeof sandbox?.[name] !== 'function')
if (missing.length > 0) {
  answer({ id: 0, lacks: 'interface', error: `it has no ${missing.join(', ')}` })
  process.exit()
}
const { errors, warnings } = await sandbox.checkDependenciesAsync()
if (errors.length > 0) {
  answer({ id: 0, lacks: 'programs', error: errors.join(', ') })
  process.exit()
}
// The runtime only warns when it cannot block Unix sockets, though one such as Docker's leads out of the sandbox.
if (warnings.length > 0) {
  answer({ id: 0, lacks: 'support', error: warnings.join(', ') })
  process.exit()
}
await sandbox.initialize({
  network: { allowedDomains: process.argv.slice(2), deniedDomains: [], allowLocalBinding: false },
  filesystem: { denyRead: [], allowWrite: [], denyWrite: [], allowGitConfig: true },
})
const installed = dirname(dirname(createRequire(import.meta.url).resolve('@anthropic-ai/sandbox-runtime')))
answer({ id: 0, needs: [folder, installed] })

for await (const line of createInterface({ input: process.stdin })) {
  const question: Question = JSON.parse(line)
  if (question === 'exited') sandbox.cleanupAfterCommand()
  else {
    const { id, command, filesystem } = question
    sandbox.wrapWithSandbox(command, undefined, { filesystem }).then(
      (wrapped) => answer({ id, wrapped }),
      (error: Error) => answer({ id, error: error.message }),
    )
  }
}
process.exit()
