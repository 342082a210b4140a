// Finds the places in a check's shell text where a failure would be lost.

const PRINTS = String.raw`(?:echo|printf)\b[^;&|()\x60]*(?:\|\s*tee\b[^;&|()]*)?`
const NEVER_FAILS = String.raw`(?:(?:/usr)?(?:/bin/)?true|:|exit 0)\s*`
const ALWAYS_SUCCEEDS = new RegExp(
  [
    `^${NEVER_FAILS};?$`,
    String.raw`\|\|\s*[({]?\s*(?:${NEVER_FAILS}|${PRINTS});?\s*[)}]?;?$`,
    String.raw`>\s*(\S+)\s.*\|\|\s*[({]?\s*(?:cat|head|tail)\s[^;&|()]*\1\s*;?\s*[)}]?;?$`,
    String.raw`^if [^;]+;\s*then ${PRINTS};\s*(?:else ${PRINTS};\s*)?fi$`,
  ].join('|'),
)

/** A command in the background always starts well, and `wait` with no argument gives 0 however its jobs end. */
const ONLY_JOBS = /^(?:(?:[^;&\n]|&&)+&(?!&)\n*)+(?:\s*wait;?)?$/

/** The text with its comments blanked, and with letters for all that is quoted, so that what is left is syntax. */
function codeOf(text: string): string {
  return text.replace(
    /(?<=^|\s)#.*|\\[^\n]|'[^']*'|"(?:\\[\s\S]|\$\([^()]*\)|[^"\\])*"|\$\([^()]*\)|\$\{[^{}]*\}|>&\d|&>/gm,
    (part) => (part.startsWith('#') ? ' ' : 'x').repeat(part.length),
  )
}

/** One command that is `true`, ends in `|| true`, `|| echo …` or `|| cat` of its own log, or is an `if` that only prints, or a text of only jobs. */
export function alwaysSucceeds(run: string): boolean {
  const code = codeOf(run)
    .replace(/\\\n|(?<=\||&&)\s*\n/g, ' ')
    .trim()
  return ONLY_JOBS.test(code) || (!/\n|\bexit [1-9]/.test(code) && ALWAYS_SUCCEEDS.test(code))
}

/** A command that only asks a question. */
const QUESTION =
  /(^|\|)\s*(!|(test|\[\[?|[ef]?grep|rg|cmp|diff|command -v|which|type|pgrep)\s|(ls|stat|git rev-parse)\s.*\/dev\/null)[^|]*$/
/** After `&&`, each of these makes what stands before it a condition. */
const REACTION = /^\s*((exit|return|break|continue|false|fail|die|export)\b|\w+\+?=|:)/

/** A line that is indented, or has one of these, may be part of something larger or see to its own failure. */
const NO_PLAIN_LIST = /^\s|[;{}`]|\|\||(?<!&)&(?!&)|[&|\\]$|^(if|elif|while|until)\b/
const GOES_ON = /([&|\\(]|\b(if|elif|while|until))\s*$/
const ENDS_BLOCK = /^\s*(then|do|\}|\))(\s|$)/

/** Whether a line is `! a`, or `a && b` in which `a` is no condition for `b`. */
function isMeantToHold(line: string): boolean {
  const flat = line.replace(/\([^()]*\)/g, 'x')
  if (NO_PLAIN_LIST.test(line) || /[()]/.test(flat)) return false
  const [last = '', ...others] = flat.split('&&').reverse()
  if (others.length === 0) return line.startsWith('! ')
  return !REACTION.test(last) && (QUESTION.test(last) || !others.some((each) => QUESTION.test(each)))
}

/** How a command starts that decides by a value. */
const DECIDES = String.raw`(?:if\s+)?(?:(?:test|exit|case)\s|\[|\(\()[^;&|\n]*`
/** A command that ends no block, and what parts it from the next. */
const END_OF_COMMAND = /[^\s;&|({}\\](?<!\b(?:then|else|do|in|fi|done|esac))(?=[ \t]*[;\n])/g

/** Lets a command fail when the text goes on to test its result, as in `./cli --bad; test $? = 2` or `n=$(grep -c x a)`. */
function withTestedStepsExcused(text: string, code: string): string {
  return [...code.matchAll(END_OF_COMMAND)].reduceRight((result, { index }) => {
    const end = index + 1
    const [before, after] = [text.slice(0, end), text.slice(end + code.slice(end).search(/[^\s;]|$/))]
    const isTested = (name?: string): boolean =>
      name !== undefined && new RegExp(String.raw`[;&|\n]\s*${DECIDES}\b${name}\b`).test(text.slice(end))
    const readsStatus =
      new RegExp(String.raw`^${DECIDES}\$\?`).test(after) || isTested(/^(\w+)=\$\?/.exec(after)?.[1])
    const holdsMatches = isTested(/(?:^|[;\n])\s*(\w+)="?\$\([ef]?grep [^\n]*\)"?$/.exec(before)?.[1])
    // `&& :` keeps the status, and grep's 1 only says that it found nothing.
    const excuse = readsStatus ? ' && :' : holdsMatches ? ' || [ $? = 1 ]' : ''
    return result.slice(0, end) + excuse + result.slice(end)
  }, text)
}

/** `set -e` passes over the failure of `! grep -q secret out.txt`, and of the build in `npm run build && npm test`. */
function withEveryLineCounting(text: string): string {
  const code = codeOf(text)
  return [...code.matchAll(/^.*\S/gm)].reduceRight((result, { index, 0: line }) => {
    const end = index + line.length
    const standsAlone = !GOES_ON.test(code.slice(0, index)) && !ENDS_BLOCK.test(code.slice(end))
    return standsAlone && isMeantToHold(line)
      ? `${result.slice(0, end)} || exit $?${result.slice(end)}`
      : result
  }, text)
}

/** A check's text for a strict shell, in which a step fails it unless the text itself deals with that. */
export function asStrictCheck(text: string): string {
  const code = codeOf(text)
  // A here-document's lines are data, and after `set +e` the writer looks at the exit codes.
  if (/(?<!<)<<(?!<)|\bset \+e/.test(code)) return text
  return withEveryLineCounting(withTestedStepsExcused(text, code))
}
