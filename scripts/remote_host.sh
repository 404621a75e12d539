#!/usr/bin/env bash
# bash scripts/remote_host.sh [COMMAND...]: runs it with an R that has odx, DuckDB and Spark.
# Debian has neither of those two, so all come from conda-forge, into build/hosts/remote.
source "$(dirname "$0")/common.sh"

host=$root/build/hosts/remote
# sparklyr 1.9 fails with dbplyr 2.6, and Spark 3.5 is not made for a later Java.
programs=(r-base=4.4 r-sparklyr r-arrow r-dbplyr=2.5 pyspark=3.5 openjdk=17 r-duckdb r-rsqlite r-rcpp
  r-generics r-testthat r-withr pkg-config eigen nanoflann nlohmann_json libsqlite libutf8proc
  fast_float)

# Packages that were built for the system's R must stay out of sight.
export R_LIBS=$host/lib/R/library PATH=$host/bin:$PATH JAVA_HOME=$host/lib/jvm
export R_LIBS_USER=$R_LIBS R_LIBS_SITE=$R_LIBS SPARK_LOCAL_IP=127.0.0.1

install_programs() {
  [[ ! -f $host/programs || $(<"$host/programs") != "${programs[*]}" ]] || return 0
  command -v micromamba >/dev/null || die "DuckDB and Spark come from conda-forge: install micromamba."
  rm -rf "$host"
  quietly micromamba create --yes --prefix "$host" --override-channels --channel conda-forge \
    "${programs[@]}"
  echo "${programs[*]}" >"$host/programs"
}

# From a copy, which keeps its objects for as long as only the R code changes.
install_odx() {
  local copy=$host/odx stamp=$host/installed
  [[ ! -f $stamp || -n $(find -L bindings/r -type f -newer "$stamp" -print -quit) ]] || return 0
  touch "$stamp.new"
  if [[ -f $stamp && -z $(find -L bindings/r/{src,configure} -type f -newer "$stamp" \
    -not -path '*/generated/*' -not -name Makevars -not -name '*.so' -print -quit) ]]; then
    rm -r "$copy"/{R,man}
    cp -R bindings/r/{R,man,DESCRIPTION,NAMESPACE} "$copy"
    quietly R CMD INSTALL --no-configure "$copy"
  else
    rm -rf "$copy" "$stamp"
    exclusively r cp -RL bindings/r "$copy"
    echo 'CXX17FLAGS += -g0' >"$host/Makevars"
    MAKEFLAGS=-j$cores R_MAKEVARS_USER=$host/Makevars quietly R CMD INSTALL --preclean "$copy"
  fi
  mv "$stamp.new" "$stamp"
}

need npm=npm
exclusively conda install_programs
exclusively remote install_odx
SPARK_HOME=$("$host/bin/python" -c 'import pyspark; print(pyspark.__path__[0])')
export SPARK_HOME
"$@"
