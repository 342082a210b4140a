// A case's turns, checks and artifacts as annotations of its test.
import { existsSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { TestContext } from 'vitest'
import { describeStep, describeTurn, excerpt } from '../../report/conversation.js'
import type { AttemptRecord } from '../../results/attempt-record.js'
import type { Step } from '../../run/context.js'
import { count, oneLine } from '../../system/text.js'

const MOST_ATTACHED = 20

function stepLabel({ variant, trial, retries, turn }: Step): string {
  const attempt = [
    variant === 'without_skill' && variant,
    trial > 1 && `trial ${trial}`,
    retries > 0 && `retry ${retries}`,
  ]
  return [...attempt, `turn ${turn.turn_number}`].filter(Boolean).join(', ')
}

export function annotateTurn({ annotate }: TestContext, step: Step, detailed: boolean): void {
  const [text, label] = [(detailed ? describeTurn : describeStep)(step.turn), stepLabel(step)]
  // Vitest would map a whole stack to look for the annotation's line, and it has none.
  const { stackTraceLimit } = Error
  Error.stackTraceLimit = 0
  try {
    void annotate(text, label)
  } finally {
    Error.stackTraceLimit = stackTraceLimit
  }
}

/** `folder` is the attempt's, whose files are masked already. */
export async function annotateVerdict(
  { annotate }: TestContext,
  { assertions, artifacts }: AttemptRecord,
  folder: string,
): Promise<void> {
  const checks = assertions.map(({ text, passed, skipped, evidence }) => {
    const mark = passed ? '✓' : skipped ? '–' : '✗'
    return `${mark} ${oneLine(text)}${passed ? '' : `: ${excerpt(evidence)}`}`
  })
  if (checks.length > 0) await annotate(checks.join('\n'), 'checks')
  for (const path of artifacts.slice(0, MOST_ATTACHED)) {
    // A replayed attempt lists files that are in the folder of its recording.
    if (existsSync(join(folder, path)))
      await annotate(oneLine(basename(path)), 'artifact', { path: join(folder, path) })
  }
  const more = artifacts.length - MOST_ATTACHED
  if (more > 0) await annotate(`${count(more, 'more file')} in the evidence folder`, 'artifact')
}
