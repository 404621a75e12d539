#!/usr/bin/env bash
# ./run dist [check]: writes the C and R tarballs to dist/. They carry all third-party code.
# `check` then tries them in a sandbox with no network, npm, -dev packages or checkout.
source "$(dirname "$0")/common.sh"
source scripts/release.sh

[[ $* == "" || $* == check ]] || die "usage: ./run dist [check]"
need @release @r @r-vignette
[[ $* != check ]] || need @r-suggests sqlite3=sqlite3 qpdf=qpdf pkg-config=pkg-config \
  iproute2=ip python3=python3 devscripts=checkbashisms

name=odx-$(version)
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
tree=$stage/$name

mkdir -p dist
lay_out_release "$tree" "$stage/odx"
tar -czf "dist/$name.tar.gz" -C "$stage" --sort=name --owner=0 --group=0 --numeric-owner "$name"
echo "dist/$name.tar.gz"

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
