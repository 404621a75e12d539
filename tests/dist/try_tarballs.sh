#!/usr/bin/env bash
# Installs the two tarballs of the current folder, and runs the main job with each. ./run dist check
# starts it in private mount and network namespaces, where it hides what a user might not have.
set -euo pipefail
checkout=$1
callers_mounts=$2
[[ $(readlink /proc/self/ns/mnt) != "$callers_mounts" ]] || exit 2

echo '#error This header is hidden.' >hidden.h
for header in /usr/include/{nanoflann.hpp,sqlite3.h,sqlite3ext.h,utf8proc.h}; do
  mount --bind hidden.h "$header"
done
for folder in /usr/include/{eigen3,fast_float,nlohmann} "$checkout"; do mount -t tmpfs hidden "$folder"; done
while npm=$(command -v npm) && [[ -x $npm ]]; do
  mount --bind hidden.h "$npm"
  hash -r
done
# The R package's cluster tests talk over the loopback device.
ip link set lo up

# The library $1 carries its own utf8proc, and exports only the symbols that match $2.
stands_alone() {
  local needs exports
  needs=$(readelf -d "$1")
  exports=$(nm -D --defined-only --format=just-symbols "$1")
  if grep utf8proc <<<"$needs" || grep -Ev "$2" <<<"$exports"; then
    echo "$1 should neither need nor export the above." >&2
    exit 1
  fi
}

echo "== The C tarball"
mkdir source
tar -xzf odx-*.tar.gz -C source --strip-components=1
cp source/demo/patients.csv .
cmake -S source -B build -DCMAKE_UNITY_BUILD=ON -DCMAKE_INSTALL_LIBDIR=lib >/dev/null
cmake --build build >/dev/null
cmake --install build --prefix prefix >/dev/null
bash source/tests/dist/use_installed.sh prefix
stands_alone prefix/lib/libodx.so '^(odx|ODX)_'
stands_alone prefix/lib/odx/odx.so '^sqlite3_odx_init$'

echo "== The R tarball"
# R asks CRAN whether a suggested package that is not installed is orphaned. Here it gets no names.
mkdir -p cran/web/packages
Rscript -e 'saveRDS(data.frame(Package = "", Maintainer = "")[0, ], "cran/web/packages/packages.rds")'
export R_CRAN_WEB=file://$PWD/cran
# The manual needs LaTeX; two more checks need the network; and Debian has no sparklyr or arrow.
_R_CHECK_CRAN_INCOMING_REMOTE_=false _R_CHECK_SYSTEM_CLOCK_=false _R_CHECK_FORCE_SUGGESTS_=false \
  R CMD check --as-cran --no-manual odx_*.tar.gz
if grep -E '^Status:.*(ERROR|WARNING)' odx.Rcheck/00check.log; then exit 1; fi
stands_alone odx.Rcheck/odx/libs/odx.so '^R_init_odx$'
stands_alone odx.Rcheck/odx/libs/sqlite/odx.so '^sqlite3_odx_init$'
# shellcheck disable=SC2016 # The dollar sign is R's.
R_LIBS=odx.Rcheck Rscript -e '
  fit <- odx::odx_fit(read.csv("patients.csv"), id = "patient")
  odx::odx_report(fit, file = "labs.html")
  stopifnot(odx::odx_score(fit)$outlier[42], file.size("labs.html") > 1e6)'
echo "Both tarballs install and run."
