# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # It shares variables with test.sh, which sources it.
# The parts of ./run test. `check` and `prepare` are in test.sh.
source scripts/fuzzing.sh

# In the order in which they start: the long ones first, so that the cores finish together.
parts=(sanitizers r tidy c browser lint conformance docs sql abi)
# These run only when they are asked for, as each needs a build of its own.
slow_parts=(threads)
declare -A part_packages=(
  [c]="@tests"
  [sanitizers]="@tests @sanitizers"
  [tidy]="@tests @r clang-tidy=clang-tidy git=git"
  [r]="@tests @r @r-suggests"
  [threads]="@tests @sanitizers"
  [sql]="@tests sqlite3=sqlite3 python3"
  [browser]="@tests sqlite3=sqlite3 chromium=chromium firefox-esr=firefox-esr
    poppler-utils=pdftotext fonts-dejavu-core"
  [conformance]="@tests @r @r-suggests sqlite3=sqlite3 python3"
  [docs]="@tests @r @r-suggests sqlite3=sqlite3 python3 pkg-config=pkg-config make=make"
  [abi]="@tests @r abigail-tools=abidiff"
  [lint]="@r git=git clang-format=clang-format shellcheck=shellcheck black flake8 mypy r-cran-lintr
    r-cran-testthat"
)

# The part hosts-NAME runs only when it is asked for. It is the function part_hosts_NAME of
# scripts/hosts_NAME.sh, which may also set part_packages[hosts-NAME].
host_parts=()
for script in scripts/hosts_*.sh; do
  script=$(basename "$script" .sh)
  host_parts+=("${script/_/-}")
  part_packages[${script/_/-}]="@tests"
  # shellcheck disable=SC1090 # Each is checked by itself.
  source "scripts/$script.sh"
done
source scripts/remote_parts.sh
# The parts that need micromamba.
conda_parts=("${host_parts[@]}")
source scripts/platforms.sh

# conda_environment NAME PACKAGE...: installs them afresh in build/hosts/NAME, so that a package
# with no version is the newest.
conda_environment() {
  rm -rf "build/hosts/$1"
  exclusively conda micromamba create --yes --quiet --prefix "$root/build/hosts/$1" \
    --override-channels --channel conda-forge "${@:2}"
}

files() { git ls-files --cached --others --exclude-standard -- "$@"; }
on_files() { files "${@:2}" | xargs -r -d '\n' sh -c "$1"' "$@"' sh; }
run_programs() { ctest --test-dir "$1" --verbose --no-tests=error "${@:2}"; }

install_node_tools() { exclusively npm install_node_tools_if_stale; }
install_node_tools_if_stale() {
  [[ node_modules/.package-lock.json -nt package-lock.json ]] ||
    npm ci --ignore-scripts --no-audit --no-fund
}

part_c() {
  prepare build_with_tests
  check "cmocka" run_programs build
}

part_sanitizers() {
  prepare build_with_asan
  check "cmocka under ASan and UBSan" run_programs build/asan -E trust_threads
  local name
  for name in "${fuzz_targets[@]}"; do
    check "fuzz $name" fuzz "$name" "$results/corpus-$name" -seed=1 -runs=2000 -max_total_time=8
  done
}

build_with_tsan() {
  target=test_trust_threads build_sanitized build/tsan "-O1 -fsanitize=thread"
}

part_threads() {
  prepare build_with_tsan
  check "a shared model under TSan" build/tsan/test_trust_threads
}

part_sql() {
  prepare build_with_tests
  check "unittest" "$python" -m unittest discover -v -s tests/sql
}

# A background job ignores Ctrl-C, which a new R leaves so, and one of the tests presses it.
r_tests=(env --default-signal=INT Rscript tests/run_testthat.R bindings/r/tests/testthat)

part_r() {
  prepare install_r_package
  check "testthat" "${r_tests[@]}"
}

part_browser() {
  prepare build_with_tests
  prepare install_node_tools
  check "the page in Chromium and Firefox" npm test
}

part_conformance() {
  prepare build_with_tests
  prepare install_r_package
  check "the same bits through C, R and SQL" "$python" -m unittest discover -v -s tests/conformance
}

use_installed_library() {
  rm -rf build/installed
  cmake --install build --prefix build/installed && bash tests/dist/use_installed.sh build/installed
}

part_docs() {
  prepare build_with_tests
  check "docs/examples with the installed library" use_installed_library
  check "the manual's references and links" "$python" tests/docs/check_pages.py
  prepare install_r_package
  check "the manual's examples" "$python" tests/docs/run_examples.py
}

# A function that the baseline lacks fails too, so that each addition is recorded.
matches_baseline() {
  bash tests/abi/describe.sh build/libodx.so >build/libodx.abi &&
    abidiff --harmless tests/abi/libodx.abi build/libodx.abi
}

declared_functions() { sed -n 's/^ODX_API [^(]* \(odx_[a-z_]*\)(.*/\1/p' include/odx/odx.h; }

# exports LIBRARY SYMBOL...
exports() {
  diff <(printf '%s\n' "${@:2}" | sort) \
    <(nm -D --defined-only "$1" | awk '$2 != "A" { sub(/@@ODX_.*/, "@@", $3); print $3 }' | sort)
}

part_abi() {
  local strict=(-fsyntax-only -pedantic-errors -Wall -Wextra -Werror include/odx/odx.h) declared
  check "the header as C99" cc -x c -std=c99 "${strict[@]}"
  check "the header as C++11" c++ -x c++ -std=c++11 "${strict[@]}"
  check "one version" grep -qx "Version: $(version)" bindings/r/DESCRIPTION
  prepare build_with_tests
  check "the baseline" matches_baseline
  mapfile -t declared < <(declared_functions)
  check "exports of libodx" exports build/libodx.so "${declared[@]/%/@@}"
  check "exports of the extension" exports build/odx.so sqlite3_odx_init
  prepare install_r_package
  check "exports of the R package" exports build/r-library/odx/libs/odx.so R_init_odx
  check "exports of its extension" exports build/r-library/odx/libs/sqlite/odx.so sqlite3_odx_init
}

part_tidy() {
  local folder
  for folder in $(on_files dirname '*.c' '*.cpp' | sort -u); do
    check "$folder" bash scripts/tidy.sh "$folder"
  done
}

part_lint() {
  check "clang-format" on_files "clang-format --dry-run -Werror" '*.c' '*.h' '*.cpp' '*.hpp' '*.inc'
  check "shellcheck" on_files shellcheck '*.sh' run .ci/run bindings/r/{configure,cleanup}{,.win}
  check "black" on_files "$python -m black --check --diff --quiet" '*.py'
  check "flake8" on_files "$python -m flake8" '*.py'
  check "mypy" on_files "$python -m mypy --cache-dir build/mypy" '*.py' ':!tests'
  prepare install_node_tools
  check "eslint, prettier and tsc" npm run lint
  prepare install_r_package
  check "lintr" on_files "Rscript scripts/lint.R" '*.R' '*.Rmd'
}
