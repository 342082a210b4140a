// A measure is a named number on an attempt: its time, its tokens, its cost, or a score that a check gave it.

export type Scores = Record<string, number>
