// The cases of a comparison that moved, for the list.

import type { CaseResult } from '../../results/case-result.js'
import {
  type CaseEvidence,
  CHANGE_KINDS,
  type ChangeKind,
  type Contrast,
  type Move,
} from '../../results/compare/types.js'
import { changeOf } from '../../results/exact/interval.js'
import { describeTally } from '../../results/exact/tails.js'
import { trialsOf } from '../../results/samples.js'
import { faultsOf } from '../causes.js'
import { tellingTrial } from '../pairs.js'
import { describeState } from '../wording.js'
import type { ListedCase } from './case-list.js'
import { caseFacts, caseMarks } from './case-marks.js'
import { contrastingTrials, replyPairs, type TextPair } from './change-view.js'
import type { Mark, Side } from './side-view.js'

const BADGES = {
  Regressed: 'worse',
  Fell: 'worse',
  'Fails otherwise': 'ERROR',
  Changed: 'ERROR',
  Rose: 'better',
  Fixed: 'better',
  Removed: 'noise',
  Added: 'noise',
}
type Movement = keyof typeof BADGES

export const MOVE_FILTERS = [...Object.keys(BADGES), 'Edited']

const OF_KIND: Record<ChangeKind, Movement> = {
  regressed: 'Regressed',
  fixed: 'Fixed',
  changed: 'Changed',
  added: 'Added',
  removed: 'Removed',
}

export interface MovedCase {
  contrast: Contrast
  id: string
  movement: Movement
  move?: Move
}

function gainOf(move?: Move): number {
  return move ? changeOf(move) : 0
}

function faultTexts(result?: CaseResult): string[] {
  return faultsOf(result?.trials ?? []).map(({ text }) => text)
}

/** What goes wrong now and did not before, and then what no longer does. */
function changedFaults({ before, after }: CaseEvidence): string[] {
  const [old, fresh] = [faultTexts(before), faultTexts(after)]
  if (!before || !after) return fresh
  return [
    ...fresh.filter((text) => !old.includes(text)).map((text) => `new: ${text}`),
    ...old.filter((text) => !fresh.includes(text)).map((text) => `gone: ${text}`),
  ]
}

function failsOtherwise(evidence: CaseEvidence): boolean {
  return changedFaults(evidence).length > 0
}

function movedIn(contrast: Contrast): MovedCase[] {
  const cases = new Map<string, MovedCase>()
  for (const move of contrast.moved)
    cases.set(move.case_id, {
      contrast,
      id: move.case_id,
      movement: gainOf(move) > 0 ? 'Rose' : 'Fell',
      move,
    })
  for (const kind of CHANGE_KINDS) {
    for (const { case_id: id } of contrast[kind])
      cases.set(id, { contrast, id, movement: OF_KIND[kind], move: cases.get(id)?.move })
  }
  for (const id of contrast.failingInBoth()) {
    if (!cases.has(id) && failsOtherwise(contrast.evidenceOf(id)))
      cases.set(id, { contrast, id, movement: 'Fails otherwise' })
  }
  return [...cases.values()]
}

/** The largest fall first. A pass that now breaks has no rate, and counts as the whole fall. */
export function movedCases(contrasts: Contrast[]): MovedCase[] {
  const order = Object.keys(BADGES)
  const rank = ({ movement, move }: MovedCase): number => {
    if (movement === 'Added' || movement === 'Removed') return 2
    return gainOf(move) || ({ Regressed: -1, Fixed: 1 } as Partial<Record<Movement, number>>)[movement] || 0
  }
  return contrasts
    .flatMap(movedIn)
    .sort((a, b) => rank(a) - rank(b) || order.indexOf(a.movement) - order.indexOf(b.movement))
}

function stateMark({ before, after }: CaseEvidence, move?: Move): Mark {
  const hasTrials = move && (move.before.trials > 1 || move.after.trials > 1)
  const states = hasTrials
    ? [move.before, move.after].map(describeTally)
    : [before, after].map((result) => (result ? describeState(result.row) : 'none'))
  return { text: states.join(' → '), tone: 'tally move' }
}

export function listedMove(
  { contrast, id, movement, move }: MovedCase,
  suite: string,
  target: string,
): ListedCase {
  const evidence = contrast.evidenceOf(id)
  const { before, after, checks } = evidence
  const latest = (after ?? before) as CaseResult
  const trials = before && after && contrastingTrials(before, after)
  const edits = contrast.differences.filter(({ case_id }) => case_id === id)
  const editTexts = edits.flatMap((edit): TextPair[] => {
    const texts = contrast.textsOf(edit)
    return texts
      ? [{ title: edit.what === 'task of case' ? 'The task' : 'The checks, and what each found', ...texts }]
      : []
  })
  const side = (when: 'before' | 'after', name: string, key: string, index: 0 | 1): Side[] => {
    const result = evidence[when]
    const folders = { source: contrast.folders[when], target }
    return result
      ? [{ name, key, result, folders, firstShown: (trials?.[index] ?? tellingTrial(result)).trial }]
      : []
  }
  const changed = changedFaults(evidence)
  const hasTrials = [before, after].some((result) => result && trialsOf(result.row).length > 1)
  return {
    suite,
    id,
    title: latest.row.title,
    badge: { text: movement, tone: BADGES[movement] },
    marks: [
      ...caseMarks(latest),
      ...edits.map(({ what }) => ({ text: `${what.replace(' of case', '')} edited`, tone: 'flaky' })),
      ...(move?.declined || move?.checks[0] ? [{ text: 'stands out', tone: 'worse' }] : []),
      stateMark(evidence, move),
    ],
    filters: edits.length > 0 ? [movement, 'Edited'] : [movement],
    why: [...changed, ...faultTexts(after).filter((text) => !changed.includes(`new: ${text}`))],
    spent: '',
    facts: caseFacts(latest),
    sides: [
      ...side('before', `Before: ${contrast.reference}`, 'old-trial', 0),
      ...side('after', `After: ${contrast.candidate}`, 'trial', 1),
    ],
    change: trials && {
      names: ['before', 'after'],
      checks,
      texts: [...editTexts, ...replyPairs(...trials, hasTrials)],
    },
  }
}
