// A comparison for a terminal, and for a pull request comment.

import type { Comparison } from '../results/compare/types.js'
import { count, indent, oneLine, printable } from '../system/text.js'
import { statisticsMarkdown } from './change.js'
import { outlineOf, type Section } from './comparison-outline.js'
import { COMMENT_BUDGET, fitting, inline } from './markdown-text.js'
import { alignedTable, markdownTable } from './tables.js'

/** In bytes: what a section's sentences take at most, and the least that is worth giving to a table. */
const SENTENCES = 1500
const SMALLEST_TABLE = 600

function sectionText({
  suite,
  candidate,
  reference,
  said,
  statistics,
  notes,
  tables,
  gates,
}: Section): string[] {
  const heading = oneLine(`${suite ? `${suite}: ` : ''}${candidate} against ${reference}`)
  return [
    [heading, ...[said, ...statistics, ...notes].map((line) => `  ${line}`)].join('\n'),
    ...tables.map((table) => `${table.title}\n${indent(alignedTable(table), '  ')}`),
    gates.map(({ gate, passed, detail }) => oneLine(`${passed ? '✓' : '✗'} ${gate}: ${detail}`)).join('\n'),
  ]
}

/** What concerns all suites comes last, where a terminal's reader is. */
export function comparisonText(comparison: Comparison): string {
  const { runs, overall, sections } = outlineOf(comparison)
  const blocks = [alignedTable(runs), ...[...sections, ...overall].flatMap(sectionText)]
  return printable(`${blocks.filter(Boolean).join('\n\n')}\n`)
}

function sectionsMarkdown(sections: Section[], room: number): string[] {
  const tableCount = sections.flatMap(({ tables }) => tables).length
  const share = Math.max(SMALLEST_TABLE, (room - SENTENCES * sections.length) / (1 + tableCount))
  return sections.map(({ suite, candidate, reference, said, statistics, notes, tables, gates }) =>
    [
      `### ${suite ? `${inline(suite)}: ` : ''}${inline(candidate)} against ${inline(reference)}`,
      gates
        .map(({ gate, passed, detail }) => `- ${passed ? '✅' : '❌'} \`${gate}\`: ${inline(detail, 500)}`)
        .join('\n'),
      [`**${said}**`, ...notes].join(' '),
      ...tables.map((table) => `#### ${table.title}\n\n${markdownTable(table, share)}`),
      statisticsMarkdown({ statistics }),
    ]
      .filter(Boolean)
      .join('\n\n'),
  )
}

export function comparisonMarkdown(comparison: Comparison): string {
  const { runs, overall, sections } = outlineOf(comparison)
  const opening = [
    `## ${comparison.passed ? '' : '❌ '}Comparison of runs`,
    markdownTable(runs, COMMENT_BUDGET / 10),
    ...sectionsMarkdown(overall, COMMENT_BUDGET * 0.7),
  ]
  const all = [
    ...opening,
    ...sectionsMarkdown(sections, COMMENT_BUDGET - Buffer.byteLength(opening.join(''))),
  ]
  const kept = fitting(all, COMMENT_BUDGET)
  if (kept.length < all.length)
    kept.push(
      `… and ${count(all.length - kept.length, 'more section')}, left out to fit a comment. The HTML page has all.`,
    )
  return `${kept.join('\n\n')}\n`
}
