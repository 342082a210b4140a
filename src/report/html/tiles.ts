// The figures of a run, or of all the suites of a repository.

import { isOwn } from '../../model/arm.js'
import type { CaseOutcome } from '../../results/case-result.js'
import { figuresOf } from '../../results/figures.js'
import { type Counts, trialsOf } from '../../results/samples.js'
import { spentIn, totalSpending } from '../../results/spending.js'
import type { ResultHeader } from '../../results/store/schema/result.js'
import { count } from '../../system/text.js'
import { showValue } from '../scores.js'
import { describeCost, describeCounts, describeSpent, describeUsage, percent, whole } from '../wording.js'
import { html, type Markup } from './markup.js'

export function statusBar({ known_failures: known = 0, ...all }: Counts): Markup {
  const counts = { ...all, FAIL: all.FAIL - known, SKIP: all.SKIP + known }
  const parts = Object.entries(counts).map(
    ([status, cases]) => cases > 0 && html`<span class="${status}" style="flex-grow:${cases}"></span>`,
  )
  return html`<div class="bar">${parts}</div>`
}

export function passedOfAll({ PASS, FAIL, ERROR }: Counts): string {
  return `${whole(PASS)} of ${whole(PASS + FAIL + ERROR)}`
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
  const own = outcomes.filter(isOwn)
  const samples = own.map(trialsOf)
  const figures = figuresOf(own)
  const each = (name: string): string => showValue(figures[name])
  const spent = totalSpending(headers.map(spentIn))
  const flaky = own.filter(({ trial_stats }) => trial_stats?.flaky).length
  const replayed = own.filter((row) => row.replayed).length
  const marked = [flaky > 0 && `${whole(flaky)} flaky`, replayed > 0 && `${whole(replayed)} replayed`].filter(
    Boolean,
  )
  const baseline = own.length < outcomes.length ? ', with the baseline' : ''
  return html`<dl class="tiles">${[
    tile(
      'Cases passed',
      passedOfAll(counts),
      `${describeCounts(counts)}${marked.length > 0 ? ` (${marked.join(', ')})` : ''}`,
      isWhole ? statusBar(counts) : html`<p class="FAIL toned">Some results are missing.</p>`,
    ),
    tile(
      'Pass rate',
      percent(figures.pass_rate?.value),
      counts.known_failures ? 'without the known failures' : 'with errors as not passed',
    ),
    tile(
      'Time per attempt',
      each('seconds'),
      `${count(samples.flat().filter(({ status }) => status !== 'SKIP').length, 'attempt')}`,
    ),
    tile('Tokens per attempt', each('tokens'), figures.cost ? `${each('cost')} an attempt` : ''),
    tile(
      'Cost',
      describeCost(spent),
      describeUsage(spent.total) && `in all${baseline}: ${describeSpent(headers)}`,
    ),
  ]}</dl>`
}
