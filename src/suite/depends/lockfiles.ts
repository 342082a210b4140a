// The files that stand for a project's installed packages, which are not read themselves.

export const LOCKFILES = {
  node: ['package-lock.json', 'npm-shrinkwrap.json', 'pnpm-lock.yaml', 'yarn.lock', 'bun.lock', 'bun.lockb'],
  python: ['uv.lock', 'poetry.lock', 'pdm.lock', 'Pipfile.lock', 'requirements.txt'],
  other: ['Gemfile.lock', 'composer.lock'],
}

export const ALL_LOCKFILES = Object.values(LOCKFILES).flat()
