#!/usr/bin/env bash
# ./run coverage: the share of the lines of src/ that the C and SQL tests run. Fails under 90%.
source "$(dirname "$0")/common.sh"

need @tests gcovr=gcovr sqlite3=sqlite3 python3
build=build/coverage
flags="-O1 -fno-inline --coverage"
build_in $build -DODX_BUILD_TESTS=ON -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="$flags" \
  -DCMAKE_C_FLAGS="$flags" -DCMAKE_C_COMPILER=gcc -DCMAKE_CXX_COMPILER=g++
find $build -name '*.gcda' -delete

status=0
quietly ctest --test-dir $build -j "$cores" --output-on-failure || status=1
ODX_EXTENSION=$root/$build/odx.so quietly "$python" -m unittest discover -s tests/sql || status=1
mkdir -p $build/html
gcovr --root . --filter src/ -j "$cores" --gcov-ignore-parse-errors --fail-under-line 90 \
  --html-details $build/html/index.html --txt $build/lines.txt $build/CMakeFiles/odx_core.dir ||
  status=1
cut -c 1-66 $build/lines.txt
echo "Each line is shown in $build/html/index.html"
exit $status
