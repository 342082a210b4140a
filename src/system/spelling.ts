/** Whether `a` becomes `b` in so many edits. Swapping two neighbours is one. */
function withinEdits(a: string, b: string, edits: number): boolean {
  if (a === b) return true
  if (edits === 0 || Math.abs(a.length - b.length) > edits) return false
  if (a[0] === b[0]) return withinEdits(a.slice(1), b.slice(1), edits)
  const rest = (fromA: number, fromB: number): boolean =>
    withinEdits(a.slice(fromA), b.slice(fromB), edits - 1)
  return rest(1, 1) || rest(1, 0) || rest(0, 1) || (a[0] === b[1] && a[1] === b[0] && rest(2, 2))
}

/** The known word that `word` is a near miss of: one edit away, or two for a word of five letters or more. */
export function nearest(word: string, known: readonly string[]): string | undefined {
  const within = (edits: number): string | undefined =>
    known.find(
      (name) => (edits < 2 || name.length >= 5) && withinEdits(word.toLowerCase(), name.toLowerCase(), edits),
    )
  return within(0) ?? within(1) ?? within(2)
}
