// The figures of a run, or of all the suites of a repository.

import { isOwn } from '../../model/arm.js'
import { type CaseOutcome, isKnownFailure } from '../../results/case-result.js'
import { averageMeasure, passRate, trialsOf } from '../../results/samples.js'
import { spentIn, totalSpending } from '../../results/spending.js'
import type { Status } from '../../results/store/attempt-record.js'
import type { ResultHeader } from '../../results/store/schema/result.js'
import { count } from '../../system/text.js'
import { describeCounts, describeSpent, dollars, percent, showMeasure, whole } from '../figures.js'
import { html, type Markup } from './markup.js'

type Counts = Record<Status, number>

export function statusBar(counts: Counts): Markup {
  const parts = Object.entries(counts).map(
    ([status, cases]) => cases > 0 && html`<span class="${status}" style="flex-grow:${cases}"></span>`,
  )
  return html`<div class="bar">${parts}</div>`
}

export function passedOfAll({ PASS, FAIL, ERROR }: Counts): string {
  return `${whole(PASS)} of ${whole(PASS + FAIL + ERROR)}`
}

export function ownRows(outcomes: CaseOutcome[]): CaseOutcome[] {
  return outcomes.filter(isOwn)
}

function tile(name: string, value: string, detail: string, extra?: Markup): Markup {
  return html`<div class="card"><dt>${name}</dt><dd><strong>${value}</strong>${extra}<span class="muted">${detail}</span></dd></div>`
}

export function tiles(
  counts: Counts,
  outcomes: CaseOutcome[],
  headers: ResultHeader[],
  isWhole: boolean,
): Markup {
  const own = ownRows(outcomes)
  const samples = own.map(trialsOf)
  const each = (name: string): string => showMeasure(name, averageMeasure(own, name))
  const { cost_usd } = totalSpending(headers.map(spentIn)).total
  const known = own.filter(isKnownFailure).length
  const flaky = own.filter(({ trial_stats }) => trial_stats?.flaky).length
  const replayed = own.filter((row) => row.replayed).length
  const marked = [
    known > 0 && count(known, 'known failure'),
    flaky > 0 && `${whole(flaky)} flaky`,
    replayed > 0 && `${whole(replayed)} replayed`,
  ].filter(Boolean)
  const baseline = own.length < outcomes.length ? ', with the baseline' : ''
  return html`<dl class="tiles">${[
    tile(
      'Cases passed',
      passedOfAll(counts),
      `${describeCounts(counts)}${marked.length > 0 ? ` (${marked.join(', ')})` : ''}`,
      isWhole ? statusBar(counts) : html`<p class="FAIL toned">Some results are missing.</p>`,
    ),
    tile('Pass rate', percent(passRate(own)), 'each case weighs the same, and an error is no pass'),
    tile(
      'Time per attempt',
      each('seconds'),
      `${count(samples.flat().filter(({ status }) => status !== 'SKIP').length, 'attempt')}`,
    ),
    tile('Tokens per attempt', each('tokens'), `cost per attempt: ${each('cost')}`),
    tile('Cost', dollars(cost_usd), `in all${baseline}: ${describeSpent(headers)}`),
  ]}</dl>`
}
