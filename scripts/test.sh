#!/usr/bin/env bash
# ./run test [PART...]: runs the parts of scripts/test_parts.sh side by side.
source "$(dirname "$0")/common.sh"
source scripts/test_parts.sh

results=build/test-results
# The line that cmocka, TAP and unittest print for one test.
passed_line='\[       OK \]|^ *ok [0-9]+|\.\.\. ok$'
failed_line='\[  FAILED  \] [a-z]|^ *not ok [0-9]+|^(FAIL|ERROR): '

# check NAME COMMAND...: counts the tests that the command reports, or else the command as one.
check() {
  local log="$results/$part-${1//[ \/]/-}.log" began=$SECONDS status=0 passed failed=0
  "${@:2}" >"$log" 2>&1 </dev/null || status=$?
  passed=$(grep -acE "$passed_line" "$log") || passed=$((status == 0))
  if ((status == 0)); then
    printf 'ok      %s: %s (%d in %d s)\n' "$part" "$1" "$passed" $((SECONDS - began))
  else
    failed=$(grep -aE "$failed_line" "$log" | sort -u | grep -c '') || failed=1
    printf 'FAILED  %s: %s; the whole output is in %s\n%s\n' "$part" "$1" "$log" \
      "$(grep -avE "$passed_line|\[ RUN " "$log" | tail -n 60 | sed 's/^/    /')"
  fi
  echo "$passed $failed" >>$results/counts
  return $status
}

# Something that the checks after it cannot do without. It counts only if it fails.
prepare() {
  local began=$SECONDS
  "$@" >"$results/$part-$1.log" 2>&1 </dev/null || {
    printf 'FAILED  %s: %s\n%s\n' "$part" "$1" "$(tail -n 60 "$results/$part-$1.log")"
    exit
  }
  ((SECONDS - began < 10)) || echo "        $part: $1 took $((SECONDS - began)) s"
}

run_part() {
  part=$1
  set +e
  "part_${part//-/_}"
  touch "$results/$part.finished"
}

chosen=()
for word in "${@:-default}"; do
  case $word in
    default) chosen+=("${parts[@]}") ;;
    hosts) chosen+=("${host_parts[@]}") ;;
    platforms) chosen+=("${platform_parts[@]}") ;;
    *) chosen+=("$word") ;;
  esac
done
known="${parts[*]} ${slow_parts[*]} ${host_parts[*]} ${platform_parts[*]}"
packages=""
for part in "${chosen[@]}"; do
  [[ " $known " == *" $part "* ]] || die "There is no part '$part'. The parts: $known"
  [[ " ${conda_parts[*]} " != *" $part "* ]] || command -v micromamba >/dev/null ||
    die "The part $part needs micromamba on the PATH, to install programs from conda-forge."
  packages+=" ${part_packages[$part]}"
done
# shellcheck disable=SC2086 # A list of words.
need $packages

rm -rf $results
mkdir -p $results
touch $results/counts
side_by_side run_part "${chosen[@]}" || true

for part in "${chosen[@]}"; do
  if [[ ! -f $results/$part.finished ]]; then
    echo "FAILED  $part did not finish"
    echo "0 1" >>$results/counts
  fi
done
awk '{ passed += $1; failed += $2 }
  END { printf "%d passed, %d failed\n", passed, failed; exit failed > 0 }' $results/counts
