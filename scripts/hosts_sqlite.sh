# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # It shares variables with test.sh, which sources it.
# The part hosts-sqlite: the SQL tests on other releases of SQLite than the system's.

part_packages["hosts-sqlite"]="@tests python3"

# on_sqlite NAME UNITTEST_ARGUMENT...: the system's Python takes the environment's library in place
# of its own. The tests compare the release that they run on with the one that was installed.
on_sqlite() {
  local prefix=$root/build/hosts/sqlite-$1 record
  record=$(basename "$prefix"/conda-meta/sqlite-*.json)
  ODX_SQLITE_VERSION=$(cut -d- -f2 <<<"$record") PATH=$prefix/bin:$PATH \
    LD_PRELOAD=$prefix/lib/libsqlite3.so.0 "$python" -m unittest discover -v -s tests/sql "${@:2}"
}

part_hosts_sqlite() {
  local release
  prepare build_with_tests
  for release in 3.39 3.45; do
    prepare conda_environment "sqlite-$release" "sqlite=$release"
    check "SQLite $release" on_sqlite "$release"
  done
  prepare conda_environment sqlite-newest sqlite
  check "the newest SQLite" on_sqlite newest
  prepare conda_environment sqlite-3.38 sqlite=3.38
  check "SQLite 3.38 is refused" on_sqlite 3.38 -k Release
}
