# shellcheck shell=bash
# How a libFuzzer target of tests/fuzz is run, briefly by the tests and at length by ./run fuzz.

fuzz_targets=()
for source in tests/fuzz/*.cpp; do fuzz_targets+=("$(basename "$source" .cpp)"); done

# fuzz TARGET CORPUS [LIBFUZZER_OPTION...]. An input that fails is saved beside the corpus.
# The entropic schedule would take most of the time, since each input reaches so much code.
fuzz() {
  mkdir -p "$2"
  ODX_SEED_FOLDER=$2 "build/asan/fuzz_$1" "$2" -artifact_prefix="$2-" -print_final_stats=1 \
    -entropic=0 -timeout=20 -malloc_limit_mb=256 "${@:3}"
}
