// What evalcase and the process that holds the sandbox runtime say to each other, as lines of JSON.
export interface FileRules {
  denyRead: string[]
  allowRead: string[]
  allowWrite: string[]
  denyWrite: string[]
}

export type Question = { id: number; command: string; filesystem: FileRules } | 'exited'

/** The first, with the id 0, says whether the runtime has started. */
export interface Answer {
  id: number
  /** The runtime's own folders, which a command must be able to read. */
  needs?: string[]
  lacks?: 'package' | 'programs' | 'support'
  wrapped?: string
  error?: string
}
