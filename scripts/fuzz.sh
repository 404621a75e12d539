#!/usr/bin/env bash
# ./run fuzz [SECONDS [TARGET...]]: fuzzes each target for that long, side by side.
source "$(dirname "$0")/common.sh"
source scripts/fuzzing.sh

seconds=${1-600}
[[ $seconds =~ ^[1-9][0-9]*$ ]] || die "usage: ./run fuzz [SECONDS [TARGET...]]"
chosen=("${@:2}")
((${#chosen[@]} > 0)) || chosen=("${fuzz_targets[@]}")
for name in "${chosen[@]}"; do
  [[ -f tests/fuzz/$name.cpp ]] || die "There is no target '$name'. The targets: ${fuzz_targets[*]}"
done

need @tests @sanitizers
tracing=-fsanitize=fuzzer-no-link target=fuzzers build_with_asan
mkdir -p build/fuzz

# The corpus stays in build/fuzz, so that each run goes on from the last.
fuzz_for_a_while() {
  local log=build/fuzz/$1.log
  if fuzz "$1" "build/fuzz/$1" -max_total_time="$seconds" >"$log" 2>&1; then
    echo "$1: no fault in $(sed -n 's/^stat::number_of_executed_units: *//p' "$log") inputs"
  else
    tail -n 60 "$log"
    echo "$1: FAILED; the whole output is in $log"
    return 1
  fi
}

side_by_side fuzz_for_a_while "${chosen[@]}"
