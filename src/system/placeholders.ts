import { escapeRegex } from './regex.js'

const PLACEHOLDER = /\{\{([A-Za-z_]\w*)\}\}/g

export function placeholdersIn(text: string): string[] {
  return [...text.matchAll(PLACEHOLDER)].map((match) => match[1] as string)
}

/** The names in `{{ name }}`, which is plain text. */
export function spacedPlaceholdersIn(text: string): string[] {
  return [...text.matchAll(/\{\{( *)(\w+)( *)\}\}/g)].flatMap(([, before, name, after]) =>
    before || after ? [name as string] : [],
  )
}

/** `{name}` or `${name}`, as Python and JavaScript write one. In a regex, `\p{L}` is none. */
export const FOREIGN_PLACEHOLDER = /(?<![{\\$]|\\[pPx])\$?\{([A-Za-z_]\w*)\}(?!\})/g

export function adviceOnForeign(written: string, name: string): string {
  return `${written} is looked for as it is written. For the value of ${name}, write {{${name}}}. For these very characters, use the regex '${escapeRegex(written)}'`
}

/** One pass, so a captured value that looks like a placeholder stays as it is. */
export function fillPlaceholders(text: string, values: ReadonlyMap<string, string>): string {
  return text.replace(PLACEHOLDER, (whole, name: string) => values.get(name) ?? whole)
}
