// A tool call's arguments as the tool got them, since JSON's escapes hide line breaks, quotes and backslashes.

function argumentLines(value, path) {
  if (typeof value === 'string') return [`${path}:${value.includes('\n') ? '\n' : ' '}${value}`]
  const entries = value !== null && typeof value === 'object' ? Object.entries(value) : []
  if (entries.length === 0) return [`${path}: ${JSON.stringify(value)}`]
  return entries.flatMap(([key, inner]) => argumentLines(inner, path ? `${path}.${key}` : key))
}

/** Undefined when the JSON has no escape, and so reads well as it is. */
export function unescapedArguments({ kind, text }) {
  if (kind !== 'call' || !text.includes('\\')) return undefined
  try {
    return argumentLines(JSON.parse(text), '').join('\n')
  } catch {
    // What was cut is no longer JSON.
    return text.replace(/\\(["\\n])/g, (_, char) => (char === 'n' ? '\n' : char))
  }
}
