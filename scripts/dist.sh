#!/usr/bin/env bash
# ./run dist [check]: writes the C and R tarballs to dist/. They carry all third-party code.
# `check` then tries them in a sandbox with no network, npm, -dev packages or checkout.
source "$(dirname "$0")/common.sh"

[[ $* == "" || $* == check ]] || die "usage: ./run dist [check]"
need @library @r @r-vignette git=git
[[ $* != check ]] || need @r-suggests sqlite3=sqlite3 qpdf=qpdf pkg-config=pkg-config \
  iproute2=ip python3=python3 devscripts=checkbashisms

name=odx-$(version)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
tree=$stage/$name

vendor_headers() {
  mkdir -p "$1/include"
  cp -R /usr/include/{eigen3/Eigen,nlohmann,nanoflann.hpp,sqlite3.h,sqlite3ext.h} "$1/include"
}

third_party_licences() {
  local package
  echo "odx is under the MIT licence. This release also carries the code of others. In the R"
  echo "package, its pragmas that silence compiler warnings are removed; nothing else is changed."
  for package in libeigen3-dev libnanoflann-dev nlohmann-json3-dev libsqlite3-dev; do
    printf '\n==== The headers of %s, in vendor/include ====\n\n' "$(dpkg-query -W $package)"
    cat /usr/share/doc/$package/copyright
  done
  printf '\n==== plotly.js, in report/vendor ====\n\n'
  cat "$tree/src/report/vendor/LICENSE"
  printf '\n==== The Mozilla Public License, which covers Eigen ====\n\n'
  cat /usr/share/common-licenses/MPL-2.0
}

mkdir -p "$tree" dist
git ls-files -z | tar -c --null -T - | tar -x -C "$tree"
sh src/report/embed.sh --vendor "$tree/src/report/vendor" 2>&1 | sed '/^$/d; /^added /d'
vendor_headers "$tree/vendor"
third_party_licences >"$tree/vendor/COPYRIGHTS"
tar -czf "dist/$name.tar.gz" -C "$stage" --sort=name --owner=0 --group=0 --numeric-owner "$name"
echo "dist/$name.tar.gz"

cp -RL "$tree/bindings/r" "$stage/odx"
vendor_headers "$stage/odx/src/vendor"
# R CMD check forbids these. They are not needed, since the folder is one of system headers.
find "$stage/odx/src/vendor" -type f \
  -exec sed -i -E '/^\s*#\s*pragma\s+(GCC|clang)\s+diagnostic\s+ignored/d' {} +
install -D -m 644 "$tree/vendor/COPYRIGHTS" "$stage/odx/inst/COPYRIGHTS"
export MAKEFLAGS=-j$cores
(cd dist && quietly R CMD build --user=odx "$stage/odx")
echo "dist/odx_$(version).tar.gz"

if [[ $* == check ]]; then
  mkdir "$stage/trial"
  cp "dist/$name.tar.gz" "dist/odx_$(version).tar.gz" tests/dist/try_tarballs.sh "$stage/trial"
  cd "$stage/trial" || exit
  env -u R_LIBS unshare --map-root-user --mount --net \
    bash try_tarballs.sh "$root" "$(readlink /proc/self/ns/mnt)"
fi
