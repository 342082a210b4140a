import type { SuiteKey } from '../../results/store/run-folder.js'

/** How a page and its address name a suite. */
export function suitePath({ skill_name, eval_file, project, label }: SuiteKey): string {
  const parts = [
    eval_file || skill_name || 'suite',
    label !== undefined && `[${label}]`,
    project && `(${project})`,
  ]
  return parts.filter(Boolean).join(' ')
}

export type WithPath<Suite> = Suite & { path: string }

/** An eval file has results under two names after its suite is renamed, and the name then tells them apart. */
export function withPaths<Suite extends SuiteKey>(suites: Suite[]): WithPath<Suite>[] {
  const paths = suites.map(suitePath)
  return suites.map((suite) => {
    const path = suitePath(suite)
    return {
      ...suite,
      path: paths.indexOf(path) === paths.lastIndexOf(path) ? path : `${path} (${suite.skill_name})`,
    }
  })
}
