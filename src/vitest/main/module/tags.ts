import type { TestProject } from 'vitest/node'
import type { CaseIdentity } from '../../../suite/case/types.js'

/** A case's tag as Vitest can take it: without the spaces and operators of its filter expressions. */
export function tagName(tag: string): string {
  return tag
    .trim()
    .replace(/[\s!()*|&]+/g, '-')
    .replace(/^(and|or|not|)$/i, '$1_')
}

/** Vitest refuses a tag that its config does not declare. */
export function declareTags(project: TestProject, cases: CaseIdentity[]): void {
  const names = new Set(cases.flatMap(({ tags }) => tags.map(tagName)))
  for (const { config } of [project.vitest, ...project.vitest.projects]) {
    const known = new Set(config.tags.map(({ name }) => name))
    config.tags.push(...[...names].filter((name) => !known.has(name)).map((name) => ({ name })))
  }
}
