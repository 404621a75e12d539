#!/usr/bin/env bash
# ./run dist [check]: writes the C and R tarballs to dist/. They carry all third-party code.
# `check` then tries them in a sandbox with no network, npm, -dev packages or checkout.
source "$(dirname "$0")/common.sh"

[[ $* == "" || $* == check ]] || die "usage: ./run dist [check]"
need @library @r @r-vignette git=git dpkg-dev=dpkg-source
[[ $* != check ]] || need @r-suggests sqlite3=sqlite3 qpdf=qpdf pkg-config=pkg-config \
  iproute2=ip python3=python3 devscripts=checkbashisms

name=odx-$(version)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
tree=$stage/$name

# Unpacks Debian's source of utf8proc, from the archives that this machine takes its packages from.
# apt works on lists of its own here, so the machine's configuration stays as it is.
fetch_utf8proc() {
  local apt=$stage/apt list=/dev/null parts=/dev/null file
  mkdir -p "$apt"/{parts,lists/partial,cache}
  eval "$(apt-config shell list Dir::Etc::SourceList/f parts Dir::Etc::SourceParts/d)"
  for file in "$list" "$parts"/*.{list,sources}; do
    [[ -f $file ]] || continue
    sed -E 's/^deb\s/deb-src /; s/^Types:.*/Types: deb-src/' "$file" >"$apt/parts/${file##*/}"
  done
  local options=(-qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$apt/parts"
    -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt/cache")
  # An archive of some other vendor may have no sources.
  apt-get "${options[@]}" update >"$apt/log" 2>&1 || true
  (cd "$apt" && apt-get "${options[@]}" source --download-only \
    "utf8proc=$(dpkg-query -W -f '${source:Version}' libutf8proc-dev)") >>"$apt/log" 2>&1 ||
    die "apt could not fetch the source of utf8proc: $(cat "$apt/log")"
  quietly dpkg-source -x "$apt"/utf8proc_*.dsc "$stage/utf8proc"
}

vendor_code() {
  mkdir -p "$1"/{include,utf8proc}
  cp -R /usr/include/{eigen3/Eigen,fast_float,nlohmann,nanoflann.hpp,sqlite3.h,sqlite3ext.h} \
    "$stage/utf8proc/utf8proc.h" "$1/include"
  cp "$stage"/utf8proc/{utf8proc.c,utf8proc_data.c,LICENSE.md} "$1/utf8proc"
}

third_party_licences() {
  local package
  echo "odx is under the MIT licence. This release also carries the code of others. In the R"
  echo "package, its pragmas that silence compiler warnings are removed; nothing else is changed."
  for package in libeigen3-dev libfast-float-dev libnanoflann-dev nlohmann-json3-dev libsqlite3-dev; do
    printf '\n==== The headers of %s, in vendor/include ====\n\n' "$(dpkg-query -W $package)"
    cat /usr/share/doc/$package/copyright
  done
  printf '\n==== utf8proc, in vendor/utf8proc and vendor/include ====\n\n'
  cat "$stage/utf8proc/LICENSE.md"
  printf '\n==== plotly.js, in report/vendor ====\n\n'
  cat "$tree/src/report/vendor/LICENSE"
  printf '\n==== The Mozilla Public License, which covers Eigen ====\n\n'
  cat /usr/share/common-licenses/MPL-2.0
  printf '\n==== The Apache License, under which fast_float may be used ====\n\n'
  cat /usr/share/common-licenses/Apache-2.0
}

mkdir -p "$tree" dist
git ls-files -z | tar -c --null -T - | tar -x -C "$tree"
sh src/report/embed.sh --vendor "$tree/src/report/vendor" 2>&1 | sed '/^$/d; /^added /d'
fetch_utf8proc
vendor_code "$tree/vendor"
third_party_licences >"$tree/vendor/COPYRIGHTS"
tar -czf "dist/$name.tar.gz" -C "$stage" --sort=name --owner=0 --group=0 --numeric-owner "$name"
echo "dist/$name.tar.gz"

cp -RL "$tree/bindings/r" "$stage/odx"
vendor_code "$stage/odx/src/vendor"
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
