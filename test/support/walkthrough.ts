// Follows a page of the manual as a reader would, so that its code and its output stay true.
import fs from 'node:fs'
import { basename, join } from 'node:path'
import { expect } from 'vitest'
import { createProject, REPOSITORY } from './project.js'

/** Times differ from run to run, and trailing spaces cannot be seen on a page. */
const steady = (line) => line.replace(/[+-]?\b\d+(\.\d+)? ?m?s\b/g, 'TIME').trimEnd()

/** A project where `evalcase` is on the PATH and in node_modules, as after an install. */
export function readerProject(files) {
  const project = createProject(files)
  const script = `#!/bin/sh\nexec node "${REPOSITORY}/dist/cli.js" "$@"\n`
  project.write({ '../bin/evalcase': script }, 0o755)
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

/** A page's fenced blocks. A block is a file when the sentence before it ends with its path, as in "Save as `a.py`:". */
export function blocksOf(page) {
  const text = fs.readFileSync(join(REPOSITORY, page), 'utf8')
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
  const tidy = (text) => text.split('\n').map(steady).join('\n')
  let rest = tidy(output)
  for (const part of shown.split(/^\.\.\.$/m).map((text) => tidy(text).trim())) {
    expect(rest).toContain(part)
    rest = rest.slice(rest.indexOf(part) + part.length)
  }
}

/** Saves the page's files and runs the commands of its `console` blocks. Returns the commands' exit codes. */
export async function follow(page, project, cwd = '.') {
  const codes = []
  for (const { file, language, code } of blocksOf(page)) {
    if (file) project.write({ [join(cwd, file)]: code })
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
