#!/usr/bin/env bash
# use_installed.sh PREFIX: uses an installed odx in each way that docs/c.md shows. Reports in TAP.
# Every example must find the potassium of 47 that was planted in its table.
set -euo pipefail
prefix=$(realpath "$1")
project=$(realpath "$(dirname "$0")/../..")
examples=$project/docs/examples
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

package_file=$(find "$prefix" -name odx.pc)
libraries=$(dirname "$(dirname "$package_file")")
export PKG_CONFIG_PATH=$libraries/pkgconfig LD_LIBRARY_PATH=$libraries

c_through_pkg_config() {
  # shellcheck disable=SC2046 # pkg-config prints a list of flags.
  cc -Wall -Wextra -Werror "$examples/outliers.c" $(pkg-config --cflags --libs odx) && ./a.out
}

c_through_find_package() {
  cmake -S "$examples" -B build -DCMAKE_PREFIX_PATH="$prefix" && cmake --build build && build/outliers
}

python_through_ctypes() {
  python3 "$examples/outliers.py" "$project/demo/patients.csv"
}

the_extension_in_the_shell() {
  sqlite3 -bail :memory: ".load '$libraries/odx/odx'" '.import --csv /dev/stdin patients' \
    "SELECT odx_fit('labs', 'patients')" "SELECT reason FROM odx_scores('labs')" \
    <"$project/demo/patients.csv"
}

number=0
for way in c_through_{pkg_config,find_package} python_through_ctypes the_extension_in_the_shell; do
  if "$way" >output 2>&1 && grep -q 'potassium is 47' output; then
    echo "ok $((++number)) - $way"
  else
    echo "not ok $((++number)) - $way"
    cat output
    exit 1
  fi
done
