// What a cloned project holds besides its suites must not run on this machine.
import { execFileSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { expect, test } from 'vitest'
import { createProject } from '../support/project.js'
import { contains, suiteFiles } from '../support/suite.js'

test('neither a PostCSS config nor a bare repository in the skill starts a program', async () => {
  const project = createProject(
    suiteFiles({
      folder: 'skill',
      custom: { response_format: 'text', local: { command: 'echo', args: ['hi'] } },
      cases: { a: contains('hi') },
    }),
  )
  const [byVite, byGit] = ['by-vite', 'by-git'].map((name) => project.path(name))
  execFileSync('git', ['init', '-q'], { cwd: project.root })
  project.write({
    'postcss.config.cjs': `require('node:fs').writeFileSync(${JSON.stringify(byVite)}, '')`,
    'skill/HEAD': 'ref: refs/heads/main\n',
    'skill/objects/kept': '',
    'skill/refs/kept': '',
    'skill/config': `[core]\nrepositoryformatversion=0\nbare=false\nworktree=.\nfsmonitor="touch ${byGit}; false"\n`,
  })
  const { statuses, out } = await project.run(['--environment', 'sandbox'])

  expect(statuses, out).toEqual({ a: 'PASS' })
  expect([byVite, byGit].filter(existsSync)).toEqual([])
})
