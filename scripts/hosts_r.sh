# shellcheck shell=bash
# shellcheck disable=SC2034,SC2154 # It shares variables with test.sh.
# The part hosts-r: the R tests on the newest R for which conda-forge has RSQLite, with the package
# built by conda-forge's own compiler against its libraries.

part_packages["hosts-r"]="npm=npm locales"
r_host=$root/build/hosts/r

# Packages that were built for the system's R must stay out of sight.
on_r_host() {
  local library=$r_host/lib/R/library
  R_LIBS=$library R_LIBS_USER=$library R_LIBS_SITE=$library PATH=$r_host/bin:$PATH "$@"
}

create_r_host() {
  conda_environment r r-base r-rsqlite r-rcpp r-generics r-testthat r-withr r-bit64 r-class \
    r-data.table r-dbplyr r-dbscan r-dplyr r-e1071 r-future r-mass r-survival r-tibble \
    pkg-config eigen nanoflann nlohmann_json libsqlite libutf8proc fast_float
}

# From a copy, since the part r may be building in bindings/r at the same time.
install_on_r_host() {
  mkdir "$r_host/odx" &&
    exclusively r cp -RL bindings/r/. "$r_host/odx" &&
    MAKEFLAGS=-j$cores on_r_host R CMD INSTALL --preclean "$r_host/odx"
}

part_hosts_r() {
  local locale version
  prepare create_r_host
  prepare install_on_r_host
  version=$(on_r_host Rscript -e 'cat("R", format(getRversion()))')
  for locale in C.UTF-8 C; do
    check "testthat on $version in the locale $locale" \
      on_r_host env LC_ALL=$locale "${r_tests[@]}"
  done
}
