import type { SuiteKey } from '../../results/run-folder.js'

/** What tells a suite from all others, in a page and in its address. */
export function suitePath({ skill_name, eval_file, project, label }: SuiteKey): string {
  const parts = [
    eval_file || skill_name || 'suite',
    label !== undefined && `[${label}]`,
    project && `(${project})`,
  ]
  return parts.filter(Boolean).join(' ')
}
