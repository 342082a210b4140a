// The agent's changes as a unified diff.
import type { FileChange } from '../../checks/subject.js'
import { decode, quote } from '../../system/text.js'
import { contentOf, earlierContentOf, isBulk, paced, type Snapshot } from './snapshot.js'

/** The search for a shortest diff blocks. Past this, the old text is shown removed and the new one added. */
const SEARCH_MS = 500

const NOTHING = Buffer.alloc(0)

async function hunks(earlier: string, now: string): Promise<string> {
  const { createPatch, OMIT_HEADERS: headerOptions } = await import('diff')
  const patch = (from: string, to: string): string | undefined =>
    createPatch('', from, to, undefined, undefined, {
      headerOptions,
      context: 3,
      timeout: from && to ? SEARCH_MS : Infinity,
    })
  return patch(earlier, now) ?? `${patch(earlier, '')}${patch('', now)}`
}

async function diffOfFile(workspace: string, before: Snapshot, { path, kind }: FileChange): Promise<string> {
  const name = (side: string): string => (/\p{Cc}/u.test(path) ? quote(side + path) : side + path)
  const header = `--- ${kind === 'added' ? '/dev/null' : name('a/')}\n+++ ${kind === 'deleted' ? '/dev/null' : name('b/')}\n`
  const earlier = kind === 'added' ? NOTHING : earlierContentOf(before, path)
  const now = kind === 'deleted' ? NOTHING : contentOf(workspace, path)
  if (!earlier || !now || earlier.includes(0) || now.includes(0))
    return `${header}(${kind}: binary, or too large to show)\n`
  if (earlier.equals(now)) return `${header}(${kind === 'changed' ? 'its permissions changed' : 'empty'})\n`
  return header + (await hunks(decode(earlier), decode(now)))
}

export async function diffOf(workspace: string, before: Snapshot, files: FileChange[]): Promise<string> {
  const parts: string[] = []
  for await (const change of paced(files))
    if (!isBulk(change.path)) parts.push(await diffOfFile(workspace, before, change))
  return parts.join('')
}
