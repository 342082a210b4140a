// What may follow an eval file's path in its module's id.

export const EVAL_MODULE_ID =
  /(\.ya?ml|\.jsonl?|\.csv|\/(?:SKILL|prompt)\.md)(\?(masked|cell=[\w-]+|shard=\d+-\d+))*$/

export function withShard(id: string, { index, count }: { index: number; count: number }): string {
  return `${id}?shard=${index}-${count}`
}

/** The eval file of a module's id. Any other text is left as it is. */
export function withoutQueries(id: string): string {
  return id.replace(EVAL_MODULE_ID, '$1')
}
