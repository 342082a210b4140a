#!/usr/bin/env bash
# Runs the end-to-end tests against the packed package and Vitest 5. Arguments go to the test run.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

newer=$(test/install/newer-node.sh)
PATH=$newer:$PATH

package=$(npm pack --silent --pack-destination "$work" | tail -n 1)
echo '{"private": true}' >"$work/package.json"
sandbox=@anthropic-ai/sandbox-runtime
sandbox+=@$(node -p "require('./package.json').peerDependencies['$sandbox']")
(cd "$work" && npm install --silent --no-audit --no-fund "./$package" vitest@5 @vitest/{ui,coverage-v8}@5 "$sandbox" && npx vitest --version)
TEST_INSTALL=$work npx vitest run "${@:-test/e2e}"
