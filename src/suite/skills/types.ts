import type { FileSet } from '../../system/globs.js'
import type { Place } from '../../system/place.js'

export interface Skill {
  name: string
  files: FileSet
  /** The exact place in the workspace, when the suite gives one. */
  target?: string
  /** The name of the plugin that it is, or is a part of. */
  plugin?: string
  /** It is set for a whole plugin, which Claude Code loads from outside the workspace, and names the skills in it. */
  skillsInside?: string[]
  /** The code and data in its folder that only a check's own code names, and that `files` leaves out. */
  helpersOfChecks?: string[]
  at: Place
}
