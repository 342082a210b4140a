// The files of a first suite.
import { existsSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { findSkillRoot } from '../../suite/paths.js'
import { escapeGlob } from '../../system/globs.js'
import { relativePath } from '../../system/place.js'
import type { FirstSuite } from './suites.js'

function schemaCopies(folder: string): [string, string][] {
  const shipped = join(dirname(createRequire(import.meta.url).resolve('evalcase/package.json')), 'schemas')
  return ['eval.schema.json', 'case.schema.json'].map((name) => [
    join(folder, name),
    readFileSync(join(shipped, name), 'utf8'),
  ])
}

function casePatterns(evalFile: string, folder: string, names: string[]): string[] {
  const path = relativePath(findSkillRoot(evalFile), folder)
  // A glob would also take the cases that are already there, which were written for another agent.
  return existsSync(folder) ? names.map((name) => `${path}/${name}`) : [`${escapeGlob(path)}/*.{yaml,yml}`]
}

/** The text of each file, by its absolute path. `project` is the Node project that depends on evalcase. */
export function filesOf(
  suite: FirstSuite,
  evalFile: string,
  project: string | undefined,
): Map<string, string> {
  const evals = dirname(evalFile)
  const cases = join(evals, 'cases')
  // An installed package's schemas follow its upgrades. Any other project gets a copy that it can commit.
  const ourPackage = project && join(project, 'node_modules/evalcase')
  const installed = ourPackage && existsSync(ourPackage) ? ourPackage : undefined
  const schemas = join(installed ?? evals, 'schemas')
  const withSchema = (file: string, kind: string, text: string): [string, string] => [
    file,
    `# yaml-language-server: $schema=${relativePath(dirname(file), schemas)}/${kind}.schema.json\n${text}`,
  ]
  const text = `schema_version: v1alpha1

${suite.head}
cases:
  files: ${JSON.stringify(casePatterns(evalFile, cases, Object.keys(suite.cases)))}
  parallelism: 4
  defaults:
    timeout_seconds: ${suite.timeoutSeconds}
`
  return new Map([
    withSchema(evalFile, 'eval', text),
    ...Object.entries(suite.cases).map(([name, each]) => withSchema(join(cases, name), 'case', each)),
    ...(suite.agent ? [[join(evals, suite.agent.file), suite.agent.source] as const] : []),
    ...(installed ? [] : schemaCopies(schemas)),
  ])
}
