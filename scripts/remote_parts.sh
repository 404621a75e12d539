# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # It shares variables with test.sh.
# The parts duckdb and spark, on the R that scripts/remote_host.sh installs.

slow_parts+=(duckdb spark)
part_packages[duckdb]="npm=npm"
part_packages[spark]="npm=npm python3"

on_remote_host() { bash scripts/remote_host.sh "$@"; }

part_duckdb() {
  prepare on_remote_host
  check "testthat" on_remote_host Rscript tests/run_testthat.R tests/duckdb
}

part_spark() {
  prepare on_remote_host
  check "testthat" on_remote_host Rscript tests/run_testthat.R tests/spark
  check "the manual" on_remote_host "$python" tests/docs/run_examples.py --also spark docs/databases.md
}
