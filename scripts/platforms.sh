# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # It shares variables with test.sh, which sources it.
# The parts platforms-*: what the release tarballs hold, built for other systems and run there as far
# as wine and qemu go. docs/platforms.md says what each shows.
source scripts/release.sh

platform_parts=(platforms-arm platforms-windows platforms-libcxx platforms-macos)
conda_parts+=(platforms-windows platforms-macos)
part_packages+=(
  ["platforms-arm"]="@release @tests python3 g++-aarch64-linux-gnu qemu-user"
  ["platforms-windows"]="@release @tests @r python3 g++-mingw-w64-x86-64-posix wine wine64"
  ["platforms-libcxx"]="@release @tests python3 sqlite3=sqlite3 clang=clang libc++-dev libc++abi-dev"
  ["platforms-macos"]="@release @r llvm=llvm-nm"
)
platforms=$root/build/platforms
release=$platforms/release

# once COMMAND...: for the first part of this run that asks. The others wait for it.
once() { exclusively "$1" unless_done "$@"; }
unless_done() { [[ -f $results/$1.done ]] || { "$@" && touch "$results/$1.done"; }; }

fresh_release() { rm -rf "$release" && lay_out_release "$release/c" "$release/r"; }

record_results_here() {
  target=odx build_with_tests &&
    "$python" tests/conformance/across_systems.py record "$platforms/results.json"
}

# Each part works in a folder of its own, $here. The programs in its bin/ stand for the system's.
begin_platform() {
  here=$platforms/${part#platforms-}
  mkdir -p "$here/bin"
  prepare once fresh_release
  [[ $part == *macos ]] || prepare once record_results_here
}

# stand_in NAME COMMAND...: writes bin/NAME, which runs the command.
stand_in() {
  printf '#!/usr/bin/env bash\nexec %s"$@"\n' "$(printf '%q ' "${@:2}")" >"$here/bin/$1"
  chmod +x "$here/bin/$1"
}

# build_release CMAKE_OPTION...
build_release() {
  cmake -S "$release/c" -B "$here/build" -G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_CXX_FLAGS=-Werror \
    "$@" && cmake --build "$here/build" -j "$cores" -- -k 0
}

# run_on_platform LIBRARY EXTENSION [CTEST_OPTION...]: the tests, with bin/python and bin/sqlite3.
run_on_platform() {
  local -x ODX_LIBRARY=$here/build/$1 ODX_EXTENSION=$here/build/$2
  check "cmocka" run_programs "$here/build" -j "$cores" "${@:3}"
  check "the manual's SQL examples" env PATH="$here/bin:$PATH" \
    "$python" tests/docs/run_examples.py --language sql
  check "the stored models" "$here/bin/python" -m unittest discover -v -s tests/conformance \
    -p test_stored_models.py -k FilesInC -k DatabasesInSqlite
  check "new fits against this system's" \
    "$here/bin/python" tests/conformance/across_systems.py compare "$platforms/results.json"
}

# compile_r_package CONFIGURE MAKE_ARGUMENT...: as R would, with the compiler bin/c++. The core's
# objects are those of the part's CMake build, since compiling them again would double the time.
compile_r_package() (
  local core rcpp
  core=$(find "$here/build/CMakeFiles/"odx_{core,utf8proc}.dir \( -name '*.o' -o -name '*.obj' \) \
    -printf '%p ')
  rcpp=$(Rscript -e 'cat(system.file("include", package = "Rcpp"))')
  rm -rf "$here/r" && cp -R "$release/r" "$here/r" && cd "$here/r" || exit
  echo "CXX17 = $here/bin/c++" >../Makevars
  R_MAKEVARS_USER=$here/Makevars sh "$1" &&
    make -C src -j "$cores" -f Makevars "${@:2}" CORE="$core" CLINK_CPPFLAGS="-I$rcpp" \
      CXX="$here/bin/c++ -std=gnu++17" SHLIB_LD="$here/bin/c++"
)

# exported_by LISTER LIBRARY SYMBOL...
exported_by() { diff <(printf '%s\n' "${@:3}" | sort) <("$1" "$2" | sort); }

# check_exports LISTER LIBRARY EXTENSION R_SUFFIX
check_exports() {
  local declared
  mapfile -t declared < <(declared_functions)
  check "exports of the library" exported_by "$1" "$here/build/$2" "${declared[@]}"
  check "exports of the extension" exported_by "$1" "$here/build/$3" sqlite3_odx_init
  check "exports of the R package" exported_by "$1" "$here/r/src/odx.$4" R_init_odx
  check "exports of its extension" \
    exported_by "$1" "$here/r/src/generated/sqlite/odx.$4" sqlite3_odx_init
}

# ---- Linux on ARM ----

part_platforms_arm() {
  begin_platform
  local system=$here/system
  local qemu=(qemu-aarch64 -cpu cortex-a72 -L "$system")
  prepare debian_root arm64 "$system" libcmocka-dev libstdc++6 python3 sqlite3
  stand_in python "${qemu[@]}" "$system/usr/bin/python3"
  stand_in sqlite3 "${qemu[@]}" "$system/usr/bin/sqlite3"
  stand_in emulator "${qemu[@]}"
  prepare build_release -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
    -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++ \
    -DCMAKE_CROSSCOMPILING_EMULATOR="$here/bin/emulator" -DODX_BUILD_TESTS=ON \
    -DODX_CMOCKA="$system/usr/lib/aarch64-linux-gnu/libcmocka.so" \
    -DODX_CMOCKA_HEADERS="$system/usr/include"
  # qemu is some thirty times slower than the processor, and these repeat their fits many times.
  local slow='trust_(allocation|cancel|limits|threads)|_properties|case_(classify|competence|estimates)'
  [[ -z ${ODX_EVERY_PROGRAM-} ]] || slow='^$'
  run_on_platform libodx.so odx.so -E "$slow"
}

# ---- Clang and libc++ ----

part_platforms_libcxx() {
  begin_platform
  stand_in python "$python"
  prepare build_release -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
    -DCMAKE_CXX_FLAGS="-stdlib=libc++ -Werror" -DODX_BUILD_TESTS=ON
  # A new thread's stack follows this limit, and on macOS is so small.
  ulimit -s 512
  run_on_platform libodx.so odx.so
}

# ---- Windows ----

mingw=x86_64-w64-mingw32

build_cmocka_for_windows() {
  local source=$here/cmocka
  debian_source cmocka "$source" &&
    $mingw-gcc-posix -w -c -I"$source/include" -DHAVE_{INTTYPES,MALLOC,SIGNAL,STRINGS}_H \
      "$source/src/cmocka.c" -o "$source/cmocka.o" &&
    $mingw-ar rcs "$source/libcmocka.a" "$source/cmocka.o"
}

# R's source has the headers and makefiles of R for Windows. The import library of R.dll is made
# from the names that this system's R exports.
lay_out_r_for_windows() {
  local home=$here/R source=$here/R-source
  debian_source r-base "$source" && rm -rf "$home" && mkdir -p "$home/bin" &&
    cp -RL "$(Rscript -e 'cat(R.home("include"))')" "$home/include" &&
    cp "$source"/src/gnuwin32/fixed/h/Rconfig.h "$home/include" &&
    cp "$source/share/make/winshlib.mk" "$home" &&
    sed 's/@[A-Z0-9]*@//g' "$source/src/gnuwin32/fixed/etc/Makeconf" >"$home/Makeconf" &&
    nm -D --defined-only "$(R RHOME)/lib/libR.so" |
    awk 'BEGIN { print "EXPORTS" } { print $3, ($2 == "T" ? "" : "DATA") }' >"$home/R.def" &&
    $mingw-dlltool --dllname R.dll --input-def "$home/R.def" --output-lib "$home/bin/libR.dll.a"
}

dll_exports() {
  $mingw-objdump -p "$1" | sed -n '/^\[Ordinal\/Name Pointer\] Table/,/^$/ s/^\s\+\[.*\] //p'
}

refuses_a_checkout() {
  local output
  ! output=$(cd bindings/r && sh configure.win 2>&1) && grep 'from the release tarball' <<<"$output"
}

part_platforms_windows() {
  begin_platform
  local programs=$root/build/hosts/windows
  export WINEPREFIX=$here/wine WINEDEBUG=-all LC_ALL=C.UTF-8
  prepare conda_environment windows --platform win-64 python=3.11 sqlite
  prepare build_cmocka_for_windows
  # Under wine, Python cannot write to a file that it did not open itself.
  stand_in python env WINEPATH="$programs/Library/bin" \
    bash -o pipefail -c 'wine "$@" 2>&1 | tr -d "\r"' wine "$programs/python.exe"
  stand_in sqlite3 env WINEPATH="$programs" wine "$programs/Library/bin/sqlite3.exe"
  stand_in c++ $mingw-g++-posix
  prepare build_release -DCMAKE_SYSTEM_NAME=Windows \
    -DCMAKE_C_COMPILER=$mingw-gcc-posix -DCMAKE_CXX_COMPILER=$mingw-g++-posix \
    -DCMAKE_CROSSCOMPILING_EMULATOR=wine -DODX_BUILD_TESTS=ON \
    -DODX_CMOCKA="$here/cmocka/libcmocka.a" -DODX_CMOCKA_HEADERS="$here/cmocka/include"

  # A server that stays spares each program several seconds. It ends by itself when it is idle.
  mkdir -p "$WINEPREFIX"
  wineserver -p30 </dev/null >/dev/null 2>&1
  prepare wineboot --init
  run_on_platform libodx.dll odx.dll
  wineserver -k

  prepare lay_out_r_for_windows
  check "the R package compiles and links" compile_r_package configure.win \
    -f "$here/R/Makeconf" -f "$here/R/winshlib.mk" R_HOME="$here/R" SHLIB=odx.dll
  check "the R package refuses a checkout" refuses_a_checkout
  check_exports dll_exports libodx.dll odx.dll dll
}

# ---- macOS ----

macho_exports() { llvm-nm --extern-only --defined-only --just-symbol-name "$1" | sed 's/^_//'; }

# Apple's libc++ is not at hand to link, so its symbols are left open. No others may be.
lacks_only_libcxx() {
  local file symbols
  for file in "$@"; do
    symbols=$(llvm-nm -m --demangle --undefined-only "$file") || return
    ! grep -F 'dynamically looked up' <<<"$symbols" |
      grep -vE 'external (__[_a-zA-Z]|operator |((typeinfo|vtable|VTT) for )?(\S+ )?(std|__cxxabiv1)::)' ||
      return
  done
}

# Zig comes with Clang, the C headers of macOS, and those of libc++, which know what each release of
# macOS has. ld64 is Apple's linker.
write_compilers_for_macos() {
  local tools=$root/build/hosts/macos
  local zig=$tools/lib/zig
  local clang=("$tools/bin/zig" clang -target arm64-apple-macos13.3 -Qunused-arguments -nostdinc
    --ld-path="$(echo "$tools"/bin/arm64-apple-*-ld)" -mlinker-version=900 -L"$zig/libc/darwin"
    -nostdlib++ "-Wl,-undefined,dynamic_lookup")
  local headers=(-isystem "$zig/include" -isystem "$zig/libc/include/any-macos-any")
  stand_in cc "${clang[@]}" "${headers[@]}"
  stand_in c++ "${clang[@]}" -isystem "$zig/libcxx/include" "${headers[@]}" \
    -D_LIBCPP_{ABI_VERSION=1,ABI_NAMESPACE=__1,HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE} \
    -D_LIBCPP_PSTL_BACKEND_SERIAL -D_LIBCPP_HAS_{THREADS,MONOTONIC_CLOCK,FILESYSTEM,RANDOM_DEVICE} \
    -D_LIBCPP_HAS_{LOCALIZATION,UNICODE,WIDE_CHARACTERS,VENDOR_AVAILABILITY_ANNOTATIONS}
}

# Nothing here can run the result, so it is not optimised. R's makefiles are this system's, with the
# flags that R has on macOS.
part_platforms_macos() {
  begin_platform
  local share
  share=$(Rscript -e 'cat(R.home("share"))')
  prepare conda_environment macos zig=0.15 ld64_osx-arm64
  write_compilers_for_macos
  prepare build_release -DCMAKE_SYSTEM_NAME=Darwin -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_C_COMPILER="$here/bin/cc" -DCMAKE_CXX_COMPILER="$here/bin/c++" \
    -DCMAKE_AR="$(command -v llvm-ar)" -DCMAKE_RANLIB="$(command -v llvm-ranlib)" \
    -DCMAKE_INSTALL_NAME_TOOL=false
  check "no symbol is missing" lacks_only_libcxx "$here"/build/{libodx,odx}.dylib
  check "the R package compiles and links" compile_r_package configure \
    -f "$(R RHOME)/etc/Makeconf" -f "$share/make/shlib.mk" R_SHARE_DIR="$share" \
    R_INCLUDE_DIR="$(Rscript -e 'cat(R.home("include"))')" SHLIB=odx.so \
    SHLIB_LDFLAGS=-dynamiclib SHLIB_LDFLAGS_R= LDFLAGS= LIBR= LIBR0= CXXFLAGS=
  check_exports macho_exports libodx.dylib odx.dylib so
}
