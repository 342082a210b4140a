// The manual's examples are valid, and its links, paths and messages are real.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import { expect, test } from 'vitest'
import { schemaFaults } from './schemas/validate.js'
import { listFiles, REPOSITORY } from './support/project.js'

const read = (page) => readFileSync(resolve(REPOSITORY, page), 'utf8')
const proseOf = (page) => read(page).replace(/^ *(`{3,}).*?^ *\1$/gms, '')

const PAGES = [
  'README.md',
  ...readdirSync(`${REPOSITORY}/docs`, { recursive: true }).map((name) => `docs/${name}`),
].filter((page) => page.endsWith('.md'))

const EXAMPLES = PAGES.flatMap((page) =>
  [...read(page).matchAll(/^ *```yaml\n( *# (eval|case)\.yaml\n.*?)^ *```$/gms)].map(
    ([, yaml, kind], index) => ({ page, number: index + 1, kind, yaml }),
  ),
)

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(page) {
  return [...proseOf(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  )
}

function resolves(page, link) {
  const [path, anchor] = link.split('#')
  const target = path ? resolve(REPOSITORY, dirname(page), decodeURI(path)) : resolve(REPOSITORY, page)
  return existsSync(target) && (!anchor || !target.endsWith('.md') || anchorsOf(target).includes(anchor))
}

test('the manual has examples of both kinds', () => {
  expect(new Set(EXAMPLES.map(({ kind }) => kind))).toEqual(new Set(['eval', 'case']))
})

test.for(EXAMPLES)('example $number of $page is a valid $kind file', ({ kind, yaml }) => {
  expect(schemaFaults(kind, yaml)).toEqual([])
})

test.for(PAGES)('the links of %s resolve', (page) => {
  const text = proseOf(page).replace(/`[^`\n]*`/g, '')
  const links = [...text.matchAll(/\]\(([^)\s]+)/g)].map(([, link]) => link)
  expect(links.filter((link) => !/^[a-z]+:/.test(link) && !resolves(page, link))).toEqual([])
})

test('the paths that the architecture names exist', () => {
  const paths = proseOf('docs/architecture.md').match(/(?<=`)\w[\w/-]*(\/|\.ts)(?=`)/g)
  const exists = (path) => ['.', 'src'].some((root) => existsSync(resolve(REPOSITORY, root, path)))
  expect(paths.filter((path) => !exists(path))).toEqual([])
})

test('the messages that troubleshooting explains are in the source', () => {
  const source = listFiles(`${REPOSITORY}/src`).map(read).join('\n')
  const messages = read('docs/reference/troubleshooting.md').match(/(?<=^\*\*`)[^`]+(?=`\.?\*\*)/gm)
  expect(messages.filter((message) => !source.includes(message))).toEqual([])
})
