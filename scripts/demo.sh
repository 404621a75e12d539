#!/usr/bin/env bash
# ./run demo [FILE.csv [OPTIONS]]: OPTIONS is the JSON object of odx_fit.
source "$(dirname "$0")/common.sh"

if (($# == 0)); then
  set -- "$root/demo/patients.csv" '{"id": "patient"}'
fi
file=$(from_caller "$1")
[[ -r $file && ! -d $file ]] || die "There is no file to read at $1"

need @library sqlite3=sqlite3
[[ -f build/odx.so ]] || echo "Building odx. The first time takes a minute or two." >&2
target=odx_sqlite build_in build

# The user's words reach the shell as hexadecimal and the table on its standard input, so that
# none of them can be read as SQL or as a command.
as_text() {
  echo "CAST(x'$(printf %s "$1" | od -An -v -tx1 | tr -d ' \n')' AS TEXT)"
}

sqlite3 -bail -batch -init /dev/null :memory: \
  '.load build/odx' \
  '.import --csv /dev/stdin patients' \
  "CREATE TABLE settings AS SELECT $(as_text "${file##*/}") AS title, $(as_text "${2-}") AS options" \
  '.read demo/audit.sql' <"$file"
echo
echo "The report is at $root/build/demo.html"
