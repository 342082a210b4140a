// A comparison for a terminal, and for a pull request comment.
import type { Comparison } from '../results/comparison.js'
import { indent, oneLine } from '../system/text.js'
import { cellText, outlineOf, type Table } from './comparison-outline.js'
import { whole } from './figures.js'
import { COMMENT_BUDGET, fitting, inline, tableHead, tableRow } from './markdown-text.js'

function aligned({ columns, rows }: Table): string {
  const lines = [columns, ...rows.map((row) => row.map((cell) => oneLine(cellText(cell))))]
  const widths = columns.map((_, column) =>
    lines.reduce((most, line) => Math.max(most, line[column]?.length ?? 0), 0),
  )
  return lines
    .map((line) =>
      line
        .map((cell, column) => cell.padEnd(Number(widths[column]) + 2))
        .join('')
        .trimEnd(),
    )
    .join('\n')
}

export function comparisonText(comparison: Comparison): string {
  const { runs, sections } = outlineOf(comparison)
  const blocks = sections.flatMap(({ candidate, reference, verdict, notes, tables, gates }) => [
    [oneLine(`${candidate} against ${reference}`), ...[verdict, ...notes].map((line) => `  ${line}`)].join(
      '\n',
    ),
    ...tables.map((table) => `${table.title}\n${indent(aligned(table), '  ')}`),
    gates.map(({ gate, passed, detail }) => oneLine(`${passed ? '✓' : '✗'} ${gate}: ${detail}`)).join('\n'),
  ])
  return `${[aligned(runs), ...blocks].filter(Boolean).join('\n\n')}\n`
}

function markdownTable({ columns, rows }: Table, room: number): string {
  const lines = rows.map((row) =>
    tableRow(row.map((cell) => (typeof cell === 'string' ? cell : inline(cell.raw)))),
  )
  const kept = fitting(lines, room)
  const rest = kept.length < lines.length ? `\n\n… and ${whole(lines.length - kept.length)} more.` : ''
  return [tableHead(columns), ...kept].join('\n') + rest
}

export function comparisonMarkdown(comparison: Comparison): string {
  const { runs, sections } = outlineOf(comparison)
  const room =
    (COMMENT_BUDGET - 2000 * sections.length) / (1 + sections.flatMap(({ tables }) => tables).length)
  const blocks = sections.flatMap(({ candidate, reference, verdict, notes, tables, gates }) => [
    `### ${inline(candidate)} against ${inline(reference)}`,
    [`**${verdict}**`, ...notes].join(' '),
    gates
      .map(({ gate, passed, detail }) => `- ${passed ? '✅' : '❌'} \`${gate}\`: ${inline(detail)}`)
      .join('\n'),
    ...tables.map((table) => `#### ${table.title}\n\n${markdownTable(table, room)}`),
  ])
  return `${['## Comparison of runs', markdownTable(runs, room), ...blocks].filter(Boolean).join('\n\n')}\n`
}
