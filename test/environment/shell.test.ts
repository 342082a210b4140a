import { spawnSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { shellCommand } from '../../src/environment/programs.js'

const BIG = 'seq 1000000'

test.for([
  ['true', 0],
  ['(exit 3) | cat', 3],
  ['(exit 3) | tail -5', 3],
  ['(exit 3) | head -5', 3],
  ['! echo a | grep -q "a"\necho checked', 1],
  ['! echo a | grep -q b\necho checked', 0],
  ['test "a\n! b\n" = "$(printf "a\\n! b")\n"', 0],
  ['(echo a; exit 3) | grep -q a', 3],
  ['(exit 3)\necho checked', 3],
  ['(exit 3); echo checked', 3],
  ['! true', 1],
  ['false && true', 1],
  ['(exit 3) | cat || true\ntrue', 0],
  ['set +e\nfalse\ntrue', 0],
  ['set +e\n(exit 3)', 3],
  ['set +o pipefail\nfalse | head\nfalse | cat', 0],
  ['set -u\ntrue # a comment', 0],
  ['code=$(false; echo $?)\ntest $code = 1', 0],
  [`${BIG} | grep -q 1`, 0],
  [`${BIG} | grep -q 1 && true`, 0],
  [`! ${BIG} | grep -q 1`, 1],
  [`if ${BIG} | grep -q 1; then exit 4; fi`, 4],
  [`${BIG} | head -1 | cat`, 0],
  [`${BIG} | sed 1q`, 0],
  [`${BIG} | sed 1q\n(exit 3)\ntrue`, 3],
  [`${BIG} | sed 1q && false`, 141],
  [`first=$(${BIG} | head -1)\ntest $first = 1`, 0],
  [`first="$(${BIG} | head -1)"\ntest $first = 2`, 1],
  ['sh -c "exit 141"', 141],
])('%j exits with %i', ([text, code]) => {
  const { command, args } = shellCommand({ env: process.env }, text)
  expect(spawnSync(command, args).status).toBe(code)
})
