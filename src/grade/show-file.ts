// The file that a failed check read. The workspace is removed with the attempt, so it is kept with the evidence.
import { lstatSync } from 'node:fs'
import { join, posix } from 'node:path'
import { getOrInsert } from '../system/collections.js'
import { readInside } from '../system/confine.js'
import type { Evidence } from '../system/evidence.js'
import { LIMITS } from '../system/limits.js'
import { count, decode, shorten } from '../system/text.js'
import type { Grading } from './types.js'

const LONGEST_SHOWN = 1000
const MOST_LINES = 20

/** Stores each file once, under its own path in `checked`, and adds it to the artifacts. */
export function fileKeeper(outputs: Evidence, artifacts: string[]): Grading['keepFile'] {
  const kept = new Map<string, string>()
  return (path, content) =>
    getOrInsert(kept, path, () => {
      const folder = ['checked', ...path.split('/').slice(0, -1)].reduce(
        (parent, name) => parent.subfolder(name),
        outputs,
      )
      const stored = folder.add(posix.basename(path), content)
      artifacts.push(stored)
      return stored
    })
}

/** Returns the lines to put below the failure. */
export function showFile({ attempt, keepFile }: Grading, path: string): string {
  const stats = lstatSync(join(attempt.workspace, path), { throwIfNoEntry: false })
  if (!stats?.isFile() || stats.size > LIMITS.inlineArtifactBytes) return ''
  const content = readInside(attempt.workspace, path, LIMITS.inlineArtifactBytes)
  const kept = keepFile(posix.normalize(path), content)
  if (content.length === 0) return `\n${path} is empty`
  if (content.includes(0))
    return `\n${path} is binary (${count(content.length, 'byte')}), and is kept as ${kept}`
  const lines = shorten(attempt.masker.text(decode(content)).trimEnd(), LONGEST_SHOWN).split(/\r?\n/)
  const shown = lines.length > MOST_LINES ? [...lines.slice(0, MOST_LINES), '…'] : lines
  return `\n${path}, kept as ${kept}:\n${shown.map((line) => `| ${line}`).join('\n')}`
}
