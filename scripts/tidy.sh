#!/usr/bin/env bash
# tidy.sh FOLDER: clang-tidy on the C and C++ files of one folder.
source "$(dirname "$0")/common.sh"
shopt -s nullglob

folder=${1%/}
flags=(-Iinclude -Isrc -Ibindings/sqlite -isystem /usr/include/eigen3)
# The build defines this for the tests.
flags+=(-DODX_STORED_MODELS='"stored"')
if [[ $folder == bindings/r/* ]]; then
  flags+=(-isystem "$(Rscript -e 'cat(R.home("include"))')")
  flags+=(-isystem "$(Rscript -e 'cat(system.file("include", package = "Rcpp"))')")
fi

status=0
tidy() { clang-tidy --quiet "$1" -- "-std=$2" "${flags[@]}" || status=1; }

for source in "$folder"/*.c; do [[ $source == *_windows.c ]] || tidy "$source" gnu99; done
sources=("$folder"/*.cpp)
if [[ $folder =~ ^tests/[^/]+$ ]]; then
  # Each file here is a program of its own.
  for source in "${sources[@]}"; do tidy "$source" c++17; done
elif ((${#sources[@]} > 0)); then
  # Most of the time goes on the system's headers, so the files become one unit. The analyzer looks
  # into included sources only if the unit has a name like this one.
  unit=build/tidy/UnifiedSource-${folder//\//-}.cpp
  mkdir -p build/tidy
  printf '#include "%s"\n' "${sources[@]/#/$root/}" >"$unit"
  tidy "$unit" c++17
fi
exit $status
