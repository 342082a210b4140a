#!/usr/bin/env bash
# Prints the folder of a Node that Vitest 5 runs on: NEWER_NODE, the one on the PATH, or one that it installs.
set -euo pipefail
cd "$(dirname "$0")/../.."

if [ -n "${NEWER_NODE:-}" ]; then
  echo "$NEWER_NODE"
elif node -e 'const [major, minor] = process.versions.node.split(".").map(Number); process.exit(+(major * 100 + minor < 2212))'; then
  dirname "$(command -v node)"
else
  newer=$PWD/node_modules/.cache/node-24
  if [ ! -x "$newer/bin/node" ]; then
    command -v micromamba >/dev/null || { echo 'Vitest 5 needs Node 22.12 or later: name its folder in NEWER_NODE, or install micromamba' >&2; exit 1; }
    micromamba create --yes --quiet --prefix "$newer" --channel conda-forge nodejs=24 >&2
  fi
  echo "$newer/bin"
fi
