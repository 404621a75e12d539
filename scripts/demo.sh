#!/usr/bin/env bash
# ./run demo [FILE.csv [OPTIONS]]: OPTIONS is the JSON object of odx_fit.
source "$(dirname "$0")/common.sh"

if (($# == 0)); then
  set -- "$root/demo/visits.csv"
fi
file=$(from_caller "$1")
[[ -r $file && ! -d $file ]] || die "There is no file to read at $1"

need @library python3
[[ -f build/odx.so ]] || echo "Building odx. The first time takes a minute or two." >&2
target=odx_sqlite build_in build

exec "$python" demo/audit.py "$ODX_EXTENSION" "$file" "$root/build/demo.html" "${2-}"
