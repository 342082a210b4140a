#!/usr/bin/env bash
# Runs the end-to-end tests against the packed package and Vitest 5. Arguments go to the test run.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

if ! node -e 'const [major, minor] = process.versions.node.split(".").map(Number); process.exit(+(major * 100 + minor < 2212))'; then
  newer=$PWD/node_modules/.cache/node-24
  if [ ! -x "$newer/bin/node" ]; then
    command -v micromamba >/dev/null || { echo 'Vitest 5 needs Node 22.12 or later: put one on the PATH, or install micromamba' >&2; exit 1; }
    micromamba create --yes --quiet --prefix "$newer" --channel conda-forge nodejs=24
  fi
  PATH=$newer/bin:$PATH
fi

package=$(npm pack --silent --pack-destination "$work" | tail -n 1)
echo '{"private": true}' >"$work/package.json"
(cd "$work" && npm install --silent --no-audit --no-fund "./$package" vitest@5 @vitest/ui@5 && npx vitest --version)
TEST_INSTALL=$work npx vitest run "${@:-test/e2e}"
