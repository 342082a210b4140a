// Follows a page of the manual as a reader would, so that its code and its output stay true.
import fs from 'node:fs'
import { basename, join } from 'node:path'
import { expect } from 'vitest'
import { createProject, PACKAGE, REPOSITORY } from './project.js'

/** A project where `evalcase` is on the PATH, as after a global install. */
export function readerProject(files) {
  const project = createProject(files)
  const script = `#!/bin/sh\nexec node "${PACKAGE}/dist/main/cli.js" "$@"\n`
  project.write({ '../bin/evalcase': script }, 0o755)
  return project
}

/** A TypeScript project that has evalcase and Vitest installed. */
export function nodeProject() {
  const project = readerProject({
    'package.json': { type: 'module', devDependencies: { evalcase: '*' } },
    'tsconfig.json': {},
  })
  project.linkPackages()
  return project
}

/** A project with a copy of examples/, so that runs leave nothing in the checkout. */
export function examplesProject() {
  const project = readerProject()
  fs.cpSync(join(REPOSITORY, 'examples'), project.path('examples'), {
    recursive: true,
    filter: (path) => !['.evalcase', 'node_modules'].includes(basename(path)),
  })
  return project
}

/**
 * The fenced blocks of a page, or of one section as `page#Heading`.
 * A block is a file when the sentence before it ends with its path, as in "Save as `a.py`:".
 */
export function blocksOf(page) {
  const [path, heading] = page.split('#')
  const whole = fs.readFileSync(join(REPOSITORY, path), 'utf8')
  const text = heading ? whole.split(/^## /m).find((section) => section.startsWith(`${heading}\n`)) : whole
  return [...text.matchAll(/(?:`([\w./-]+\.\w+)`:\n\n)?^```(\w*)\n(.*?)^```$/gms)].map(
    ([, file, language, code]) => ({
      file,
      language,
      code,
    }),
  )
}

/** The output must have each part of `shown`, whole and in order. A line of three dots stands between parts. */
export function expectShown(output, shown) {
  const tidy = (text) => text.replace(/ +$/gm, '')
  let rest = tidy(output)
  for (const part of shown.split(/^\.\.\.$/m).map((text) => tidy(text).trim())) {
    expect(rest).toContain(part)
    rest = rest.slice(rest.indexOf(part) + part.length)
  }
}

function applyDiff(text, diff) {
  const [before, after] = [/^\+.*\n/gm, /^-.*\n/gm].map((other) =>
    diff.replace(other, '').replace(/^./gm, ''),
  )
  expect(text).toContain(before)
  return text.replace(before, () => after)
}

/** Saves or edits the page's files and runs the commands of its `console` blocks. Returns the commands' exit codes. */
export async function follow(page, project, cwd = '.') {
  const codes = []
  for (const { file, language, code } of blocksOf(page)) {
    const path = file && join(cwd, file)
    if (path) project.write({ [path]: language === 'diff' ? applyDiff(project.read(path), code) : code })
    if (language !== 'console') continue
    for (const step of code.split(/^\$ /m).slice(1)) {
      const [command, ...shown] = step.split('\n')
      const ran = await project.start('sh', ['-c', `exec 2>&1; ${command}`], { cwd }).done
      expectShown(ran.out, shown.join('\n'))
      codes.push(ran.code)
    }
  }
  return codes
}
