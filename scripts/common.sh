# shellcheck shell=bash
# shellcheck disable=SC2034 # The variables are for the scripts that source this one.
# What the commands share. Sourcing it moves to the project's root.
set -euo pipefail

caller_folder=$PWD
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD
cores=${ODX_JOBS:-$(nproc)}
source scripts/packages.sh
# The system's own Python can load SQLite extensions, which one built by pyenv may not.
python=/usr/bin/python3

export ODX_LIBRARY=$root/build/libodx.so
export ODX_EXTENSION=$root/build/odx.so
export R_LIBS=$root/build/r-library${R_LIBS:+:$R_LIBS}

die() {
  echo "$*" >&2
  exit 1
}

# The absolute form of a path that the user typed.
from_caller() {
  if [[ $1 == /* ]]; then printf '%s\n' "$1"; else printf '%s\n' "$caller_folder/$1"; fi
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || {
    echo "$output" >&2
    return 1
  }
}

# side_by_side FUNCTION WORD...: calls it for each word, one call a core; fails if any call does.
side_by_side() {
  local word call calls=() status=0
  for word in "${@:2}"; do
    while (($(jobs -rp | wc -l) >= cores)); do wait -n || true; done
    "$1" "$word" &
    calls+=($!)
  done
  for call in "${calls[@]}"; do wait "$call" || status=1; done
  return $status
}

# exclusively NAME COMMAND...: parts that run side by side share their builds.
exclusively() {
  mkdir -p build/locks
  {
    flock 9
    "${@:2}" 9>&-
  } 9>"build/locks/${1//\//-}"
}

# build_in FOLDER [CMAKE_OPTION...]. A folder that the user configured keeps its generator.
build_in() {
  exclusively "$1" configure_and_build "$@"
}

configure_and_build() {
  local first_time=()
  [[ -f $1/CMakeCache.txt ]] || first_time=(-G Ninja -DCMAKE_UNITY_BUILD=ON)
  quietly cmake -S . -B "$1" "${first_time[@]}" "${@:2}" &&
    quietly cmake --build "$1" -j "$cores" ${target:+--target "$target"}
}

# build_sanitized FOLDER FLAGS [CMAKE_OPTION...]
build_sanitized() {
  local flags="$2 -gline-tables-only -fno-omit-frame-pointer -fno-sanitize-recover=all -Werror"
  build_in "$1" -DCMAKE_BUILD_TYPE=None -DODX_BUILD_TESTS=ON -DODX_BUILD_SQLITE=OFF \
    -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
    -DCMAKE_C_FLAGS="$flags" -DCMAKE_CXX_FLAGS="$flags -D_GLIBCXX_ASSERTIONS" "${@:3}"
}

# One build serves the C tests and the fuzzers. Tracing coverage would slow the tests several times
# over, so only ./run fuzz sets `tracing` for all the code.
build_with_asan() {
  build_sanitized build/asan "-O1 -fsanitize=address,undefined ${tracing-}" -DODX_BUILD_FUZZERS=ON
}

build_with_tests() {
  build_in build -DODX_BUILD_TESTS=ON -DCMAKE_C_FLAGS=-Werror -DCMAKE_CXX_FLAGS=-Werror
}

install_r_package() {
  exclusively r install_r_package_if_stale
}

install_r_package_if_stale() {
  local stamp=build/r-library/installed
  if [[ -f $stamp && -z $(find -L bindings/r -type f -newer $stamp -print -quit) ]]; then return; fi
  mkdir -p build/r-library
  touch $stamp.new
  # Debug information would cost a third of the time.
  echo 'CXX17FLAGS += -g0' >build/r-library/Makevars
  MAKEFLAGS=-j$cores R_MAKEVARS_USER=$root/build/r-library/Makevars \
    quietly R CMD INSTALL --preclean --clean -l build/r-library bindings/r &&
    mv $stamp.new $stamp
}

version() {
  sed -n 's/^#define ODX_VERSION "\(.*\)"/\1/p' include/odx/odx.h
}
