#!/usr/bin/env bash
# tidy.sh FOLDER: clang-tidy on the C and C++ files of one folder.
source "$(dirname "$0")/common.sh"
shopt -s nullglob

folder=${1%/}
flags=(-Iinclude -Isrc -isystem /usr/include/eigen3)
if [[ $folder == bindings/r/* ]]; then
  flags+=(-isystem "$(Rscript -e 'cat(R.home("include"))')")
  flags+=(-isystem "$(Rscript -e 'cat(system.file("include", package = "Rcpp"))')")
fi

# Most of the time goes on the system's headers, so the C++ files become one unit. The analyzer
# looks into included sources only if the unit has a name like this one.
mkdir -p build/tidy
unit=build/tidy/UnifiedSource-${folder//\//-}.cpp

c_sources=("$folder"/*.c)
cpp_sources=("$folder"/*.cpp)
if ((${#c_sources[@]} > 0)); then
  clang-tidy --quiet "${c_sources[@]}" -- -std=gnu99 "${flags[@]}"
fi
if [[ $folder =~ ^tests/[^/]+$ ]]; then
  # Each file here is a program of its own, and they repeat each other's names.
  ((${#cpp_sources[@]} == 0)) || clang-tidy --quiet "${cpp_sources[@]}" -- -std=c++17 "${flags[@]}"
elif ((${#cpp_sources[@]} > 0)); then
  printf '#include "%s"\n' "${cpp_sources[@]/#/$root/}" >"$unit"
  clang-tidy --quiet "$unit" -- -std=c++17 "${flags[@]}"
fi
