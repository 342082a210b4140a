// The list of cases that every page ends with. They are data, which the script shows as the reader asks for them.
import type { SuiteKey } from '../../results/store/run-folder.js'
import { count } from '../../system/text.js'
import { brief } from '../conversation.js'
import type { Fact } from './case-marks.js'
import { type Change, changeView } from './change-view.js'
import { dataBlock, html, type Markup } from './markup.js'
import { type Claim, fairShare, PAGE_ROOM } from './room.js'
import { claimsOf, type Mark, type Side, sideView } from './side-view.js'
import { Differ } from './text-diff.js'

const MOST_REASONS = 4

interface ListedSuite {
  /** Its name in the address. */
  id: string
  title: string
  /** With `path` and `start_time`, it says which run a note is about. */
  name: string
  path: string
  start_time?: string
}

export interface ListedCase {
  suite: string
  id: string
  title: string
  badge: Mark
  marks: Mark[]
  /** The names of the filters that it is under. */
  filters: string[]
  /** What went wrong or changed, for its line in the list. */
  why: string[]
  spent: string
  /** Shown on top when it is open. */
  facts: Fact[]
  sides: Side[]
  change?: Change
}

export interface CaseListing {
  title: string
  suites: ListedSuite[]
  filters: string[]
  /** Called twice, to measure and then to fit, so that the cases are never all in memory uncut. */
  cases(): Iterable<ListedCase>
  /** The cases under these filters are moved to the top. */
  onTop?: string[]
  /** What feedback.json starts with. Without it the page takes no notes. */
  feedback?: object
}

function reasonLines(why: string[]): string[] {
  const lines = [...new Set(why)].map((line) => brief(line, 300))
  const rest = lines.length - MOST_REASONS
  return rest > 1 ? [...lines.slice(0, MOST_REASONS), `and ${count(rest, 'other')}`] : lines
}

function caseViews({ cases, onTop = [] }: CaseListing): object[] {
  const differ = new Differ()
  const claims: Claim[][] = []
  for (const { sides } of cases()) claims.push(sides.flatMap(claimsOf))
  const share = fairShare(claims.flat(), PAGE_ROOM)
  const views = Array.from(cases(), (each) => ({
    ...each,
    title: each.title === each.id ? '' : brief(each.title, 500),
    why: reasonLines(each.why),
    facts: each.facts.map((fact) => ({ ...fact, text: brief(fact.text, 2000) })),
    sides: each.sides.map((side) => sideView(side, share)),
    change: each.change && changeView(each.change, differ),
  }))
  const rank = (filters: string[]): number => Number(!filters.some((name) => onTop.includes(name)))
  return views.sort((a, b) => rank(a.filters) - rank(b.filters))
}

function suiteChoice(suites: ListedSuite[]): Markup {
  const options = suites.map(({ id, title }) => html`<option value="${id}">${title}</option>`)
  return html`<select id="suite" aria-label="Suite" autocomplete="off"><option value="">All suites</option>${options}</select>`
}

export function caseList(listing: CaseListing): Markup {
  const { title, suites, filters, feedback } = listing
  const saving = html`<button id="save" type="button" class="primary">Save feedback.json</button><button id="save-labels" type="button" title="For evalcase calibrate --labels" hidden></button>`
  return html`<section>
<div class="heading"><h2>${title}</h2><p id="shown" class="muted" role="status"></p></div>
<div class="toolbar">${suites.length > 1 && suiteChoice(suites)}
<input id="search" type="search" placeholder="Search ( / )" aria-label="Search the cases" autocomplete="off">
${feedback && saving}</div>
<div id="filters" role="group" aria-label="Filter the cases"></div>
<div id="cases"></div><button id="more" type="button" hidden>Show more</button>
<noscript><p class="card notice">The list of cases needs JavaScript.</p></noscript>
<p class="muted small">Keys: <kbd>/</kbd> search, <kbd>j</kbd> and <kbd>k</kbd> next and previous case, <kbd>Enter</kbd> open.
${feedback && html`Give saved notes to <code>evalcase report --feedback feedback.json</code>.`}</p>
</section>${dataBlock('data', { suites, filters, feedback, cases: caseViews(listing) })}`
}

export function addressOf(view: Record<string, string>): string {
  return `#${new URLSearchParams(view)}`
}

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
