import type { SuiteEnvironment } from '../suite/isolation/types.js'
import { canStart, findShell } from '../system/process-lookup.js'
import type { Command } from '../system/processes.js'

/** Whether commands have an image's programs, and not this machine's. */
export function isElsewhere({ isolation }: SuiteEnvironment): boolean {
  return isolation !== undefined && isolation.type !== 'sandbox'
}

/** Gives false when a program is known to be missing. What a container has shows only when the command is run there. */
export function mayStart(suite: SuiteEnvironment, command: string, env = suite.env): boolean {
  return isElsewhere(suite) || canStart(command, env)
}

/**
 * `set -eo pipefail`, except that a writer which SIGPIPE ended (141) is no failure. The ERR trap excuses one for a
 * single command. For `head` and `grep -q`, the DEBUG trap turns `pipefail` off, so that `!`, `if` and `&&` go by the
 * reader, and it looks at the writers afterwards. The empty traps give it that look at the end of a subshell or a
 * function too. It leaves `$_` and `BASH_REMATCH` as they were. It is one line, so bash's messages keep the user's line numbers.
 */
const STRICT_BASH = `
__lax= __excused= __early= __assigns='^[a-zA-Z_0-9]+="?[$][(]'
__readers='^(head|[ef]?grep( .*)? (-[a-zA-Z]*[qml]|--quiet))'
__is() { local text=$BASH_COMMAND; ([[ $text =~ $1 ]]); }
__writers() { local s; for s; do [[ $s == 0 || $s == 141 ]] || return $s; done; }
__step() {
  __excused=$__lax
  [[ ! $__lax ]] || { __lax=; set -e; }
  [[ ! $__early ]] || { __early=; set -o pipefail; [[ \${!#} != 0 ]] || __writers "$@" || exit $?; }
  [[ ! -o pipefail || $BASH_COMMAND != head* && $BASH_COMMAND != *grep* ]] || ! __is "$__readers" || { __early=1; set +o pipefail; [[ $BASH_SUBSHELL == 0 || $(trap -p EXIT) ]] || trap : EXIT; }
}
__failed() { [[ $- == *e* ]] && { [[ \${!#} == 0 ]] || __is "$__assigns"; } && __writers "$@" && { __lax=1; set +e; } || :; }
__end() { [[ $__excused ]] || exit $1; }
trap '__last=$_ __codes=("\${PIPESTATUS[@]}"); [[ \${FUNCNAME-} == __* ]] || __step "\${__codes[@]}"; : "$__last"' DEBUG
trap : RETURN
trap '__failed "\${PIPESTATUS[@]}"' ERR
set -TEeo pipefail`
  .trim()
  .replace(/\{\n */g, '{ ')
  .replace(/\n */g, '; ')

/**
 * The command that runs a suite's shell text: in bash where there is one, else in sh. When it is strict, as a step
 * of a CI job is, any command of it that fails is its result. Otherwise the last command decides.
 */
export function shellCommand(
  suite: SuiteEnvironment,
  text: string,
  isStrict = true,
): Pick<Command, 'command' | 'args'> {
  const forBash = isStrict ? `${STRICT_BASH}; ${text}\n\n__end $?` : text
  const forSh = isStrict ? `set -e; (set -o pipefail) 2>/dev/null && set -o pipefail; ${text}` : text
  if (!isElsewhere(suite)) {
    const command = findShell(suite.env)
    return { command, args: ['-c', /bash(\.exe)?$/.test(command) ? forBash : forSh] }
  }
  const choose = 'command -v bash >/dev/null && exec bash -c "$1"; exec sh -c "$2"'
  return { command: 'sh', args: ['-c', choose, 'sh', forBash, forSh] }
}
