#!/usr/bin/env bash
# Runs fuzz targets one after another, and fails if any finds something. Use `make fuzz`, which builds them.
# Usage: test/fuzz/run.sh BUILD_FOLDER SECONDS [TARGET...]
set -euo pipefail
build=${1:?give the build folder}
seconds=${2:?give the seconds for each target}
targets=("${@:3}")
((${#targets[@]} > 0)) || mapfile -t targets < <("$build/kindred_fuzz" --list)

export TMPDIR=/dev/shm UBSAN_OPTIONS=print_stacktrace=1 # Snapshots are fsynced, which would take most of the time.
TIMEFORMAT='%1U s user, %1S s system'
status=0
for target in "${targets[@]}"; do
  folder=$build/fuzz/$target
  mkdir -p "$folder/corpus"
  if cpu=$({ time "$build/kindred_fuzz" --target="$target" --seed-into="$folder/corpus" -max_total_time="$seconds" \
    -max_len=4096 -timeout=20 -malloc_limit_mb=64 -artifact_prefix="$folder/" "$folder/corpus" &>"$folder/log"; } 2>&1); then
    echo "$target: clean; $(tail -n 1 "$folder/log"); $cpu"
  else
    grep -m 1 -A 12 -E 'ERROR|runtime error|does not hold' "$folder/log" | cut -c 1-200 || tail "$folder/log"
    echo "$target: FAILED; see $folder/log. To replay: $build/kindred_fuzz --target=$target $(sed -n 's/.*Test unit written to //p' "$folder/log")"
    status=1
  fi
done
exit $status
