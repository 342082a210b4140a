function loosely(name: string): string {
  return name
    .normalize('NFKC')
    .trim()
    .toLowerCase()
    .replace(/[\s_-]+/g, ' ')
}

/** The column with this name, or else the one that differs only in letter case and spacing. */
export function columnNamed(columns: string[], name: string): string | undefined {
  if (columns.includes(name)) return name
  const wanted = loosely(name)
  const similar = new Set(columns.filter((column) => loosely(column) === wanted))
  return similar.size === 1 ? [...similar][0] : undefined
}
