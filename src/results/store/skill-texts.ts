// The text of a skill's small files, kept once for each version, so that a comparison can show what changed in them.
import { existsSync, mkdirSync, readFileSync, statSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { errorCode } from '../../system/errors.js'
import type { Masker } from '../../system/mask.js'
import { decode, isUtf8Text, shortHash } from '../../system/text.js'
import { writeAtomically } from '../../system/write-file.js'
import type { Manifest } from './run-folder.js'

const LARGEST_FILE = 64 * 1024
const MOST_FILES = 200
/** Such a file may hold a secret that the masker does not know. */
const MAY_BE_SECRET = /^\.|secret|credential|password|token.*\.(json|txt)$|^id_|\.(env|pem|key)$/i

function textFile(iteration: string, digest: string): string {
  return join(dirname(resolve(iteration)), '.texts', shortHash(digest))
}

function keep(source: string, kept: string, startTime: number, masker: Masker): void {
  if (existsSync(kept)) return
  const { size, mtimeMs } = statSync(source)
  // A file that was saved during the run may no longer be the one that the digest is of.
  if (size > LARGEST_FILE || Math.floor(mtimeMs) > startTime) return
  const bytes = readFileSync(source)
  if (!isUtf8Text(bytes)) return
  mkdirSync(dirname(kept), { recursive: true })
  writeAtomically(kept, [masker.text(decode(bytes))])
}

/** A file that cannot be read or kept costs only its diff. */
export function keepSkillTexts(
  iteration: string,
  manifest: Pick<Manifest, 'skill_files' | 'start_time'>,
  skillRoot: string,
  masker: Masker,
): void {
  const depth = (path: string): number => path.split('/').length
  const files = Object.entries(manifest.skill_files ?? {})
    .filter(([path]) => !MAY_BE_SECRET.test(basename(path)))
    .sort(([a], [b]) => depth(a) - depth(b))
  for (const [path, digest] of files.slice(0, MOST_FILES)) {
    try {
      keep(join(skillRoot, path), textFile(iteration, digest), Date.parse(manifest.start_time), masker)
    } catch (error) {
      if (!errorCode(error)) throw error
    }
  }
}

export function readSkillText(iteration: string, digest: string): string | undefined {
  const file = textFile(iteration, digest)
  return existsSync(file) ? decode(readFileSync(file)) : undefined
}
