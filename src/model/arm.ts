// An arm is an agent with a label. A suite always has its own, and may have a baseline: the agent with no skill, or
// the agent as it was at a git ref. The cells of a matrix are the own arms of as many suites.

/** Results store the two arms under skill-up's names, whatever the baseline is. */
export const OWN = 'with_skill'
export const BASELINE = 'without_skill'
export const VARIANTS = [OWN, BASELINE] as const

/** The stored name of an arm. */
export type Variant = (typeof VARIANTS)[number]

export function isOwn({ configuration }: { configuration: Variant }): boolean {
  return configuration === OWN
}

/** What reports call each arm. `against` is the baseline's git ref, and is the user's text. */
export function armLabels({ against }: { against?: string }): Record<Variant, string> {
  return against === undefined
    ? { [OWN]: 'with the skill', [BASELINE]: 'without the skill' }
    : { [OWN]: 'now', [BASELINE]: `at ${against}` }
}

export function byVariant<T>(make: (variant: Variant) => T): Record<Variant, T> {
  return { [OWN]: make(OWN), [BASELINE]: make(BASELINE) }
}
