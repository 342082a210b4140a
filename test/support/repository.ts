// A temporary project that is a git repository, with all its files committed on main.
import { execFileSync } from 'node:child_process'
import { createProject } from './project.js'

export function createRepository(files, prepare = (_project) => {}) {
  const project = createProject(files)
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.invalid', ...args], {
      cwd: project.root,
      encoding: 'utf8',
      stdio: 'pipe',
    })
  prepare(project, git)
  git('init', '-qb', 'main')
  git('add', '.')
  git('commit', '-qm', 'first')
  return { project, git }
}
