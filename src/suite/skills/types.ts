import type { FileSet } from '../../system/globs.js'
import type { Place } from '../../system/place.js'

export interface Skill {
  name: string
  files: FileSet
  /** The exact place in the workspace, when the suite gives one. */
  target?: string
  at: Place
}
