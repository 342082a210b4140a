#!/usr/bin/env bash
# Tests evalcase with a real model. It needs micromamba and python3 with venv, and keeps its downloads in MODEL_CACHE.
# With WITHOUT_SCHEMA=1 it also asks each of the 50 questions with no schema, and counts the malformed answers.
set -euo pipefail
cd "$(dirname "$0")/../.."
export MODEL_CACHE=${MODEL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/evalcase-model}
mkdir -p "$MODEL_CACHE"

if [ ! -x "$MODEL_CACHE/env/bin/llama-server" ]; then
  micromamba create --quiet --yes --prefix "$MODEL_CACHE/env" --channel conda-forge 'llama.cpp=9222=cpu*'
fi
if [ ! -f "$MODEL_CACHE/model.gguf" ]; then
  python3 -m venv "$MODEL_CACHE/venv"
  "$MODEL_CACHE/venv/bin/pip" install --quiet gguf==0.19.0 huggingface_hub
  HF_HOME="$MODEL_CACHE/hub" "$MODEL_CACHE/venv/bin/python" test/model/convert.py "$MODEL_CACHE/model.part"
  mv "$MODEL_CACHE/model.part" "$MODEL_CACHE/model.gguf"
fi
exec npx vitest run --config test/model/vitest.config.ts "$@"
