// What Node 20 lacks for lists and maps.

/** A value that is not known counts as 0. */
export function sum(values: (number | undefined)[]): number {
  return values.reduce<number>((total, value) => total + (value ?? 0), 0)
}

export function mean(values: number[]): number {
  return values.length > 0 ? sum(values) / values.length : 0
}

/** Gives the map's value for the key, which `make` provides the first time that it is asked for. */
export function getOrInsert<K, V>(
  map: { has(key: K): boolean; get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  make: () => NoInfer<V>,
): V {
  if (!map.has(key)) map.set(key, make())
  return map.get(key) as V
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>()
  for (const item of items) getOrInsert(groups, keyOf(item), () => []).push(item)
  return groups
}

/** Of the items with one key, it keeps the last, in the place of the first. */
export function uniqueBy<T>(items: T[], keyOf: (item: T) => unknown): T[] {
  return [...new Map(items.map((item) => [keyOf(item), item])).values()]
}
