#!/usr/bin/env bash
# Lints all Python code and type-checks the source, with tools that it installs under node_modules.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=node_modules/.cache/python-tools
[ -x $tools/bin/pip ] || python3 -m venv $tools
$tools/bin/pip install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0

$tools/bin/ruff check --no-cache
$tools/bin/ruff format --no-cache --check src/python
$tools/bin/mypy --strict --cache-dir $tools/mypy src/python src/cli/init/templates
