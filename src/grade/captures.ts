import { type Fill, fillFrom } from '../checks/fill.js'
import type { Recording } from '../model/recording.js'
import type { Grading } from './types.js'

export function capturedIn({ turns }: Recording): Record<string, string> {
  return Object.fromEntries(turns.flatMap(({ captures }) => Object.entries(captures)))
}

/** Each name that the case captures, with its latest value if it has one. */
export function capturesOf({ evalCase, recording }: Grading): Map<string, string | undefined> {
  const names = evalCase.turns.flatMap(({ captures }) => captures.map(({ variable }) => variable))
  const unset = names.map((name): [string, string | undefined] => [name, undefined])
  return new Map([...unset, ...Object.entries(capturedIn(recording))])
}

export function fillOf(grading: Grading): Fill {
  return fillFrom({ captures: capturesOf(grading), vars: grading.evalCase.vars }) ?? (() => undefined)
}
