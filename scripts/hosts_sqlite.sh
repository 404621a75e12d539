# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # It shares variables with test.sh, which sources it.
# The part hosts-sqlite: the SQL tests on other releases of SQLite than the system's.

part_packages["hosts-sqlite"]="@tests sqlite3=sqlite3 python3"

# installed PREFIX PACKAGE: its version, or nothing.
installed() { find "$1/conda-meta" -name "$2-*.json" -printf '%f\n' | cut -d- -f2; }

# on_sqlite NAME UNITTEST_ARGUMENT...: the system's Python takes the environment's library in place
# of its own. The tests compare the release that they run on with the one that was installed.
on_sqlite() {
  local prefix=$root/build/hosts/$1 shell library
  shell=$(installed "$prefix" sqlite)
  library=$(installed "$prefix" libsqlite)
  ODX_SQLITE_VERSION=${library:-$shell} ODX_SHELL_VERSION=${shell:-3.*} PATH=$prefix/bin:$PATH \
    LD_PRELOAD=$prefix/lib/libsqlite3.so.0 "$python" -m unittest discover -v -s tests/sql "${@:2}"
}

part_hosts_sqlite() {
  local package
  prepare build_with_tests
  # With no version, the newest. The library alone may be ahead of the package that has the shell.
  for package in sqlite=3.39 sqlite=3.45 sqlite libsqlite; do
    prepare conda_environment "${package/=/-}" "$package"
    check "$package" on_sqlite "${package/=/-}"
  done
  prepare conda_environment sqlite-3.38 sqlite=3.38
  check "sqlite=3.38 is refused" on_sqlite sqlite-3.38 -k Release
}
