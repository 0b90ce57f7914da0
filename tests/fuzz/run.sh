#!/usr/bin/env bash
# run.sh BUILD SECONDS TARGET: fuzzes one parser, and prints how many inputs it tried or what it found.
set -euo pipefail
folder=$1/fuzz/$3
mkdir -p "$folder/corpus"

if REWARP_FUZZ_TARGET=$3 "$1/tests/fuzzer" -max_total_time="$2" -max_len=8192 -timeout=20 -rss_limit_mb=2048 \
  -artifact_prefix="$folder/" "$folder/corpus" >"$folder/log" 2>&1; then
  echo "$3: $(tail -n 1 "$folder/log")"
else
  echo "$3: FAILED"
  grep -v '^#[0-9]' "$folder/log" | tail -n 100
  exit 1
fi
