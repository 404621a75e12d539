#!/bin/sh
# Turns the page's template, style and script, and the plotly.js bundle, into one C++ source.
#
#   embed.sh DIR            writes DIR/report_assets.cpp
#   embed.sh --vendor DIR   puts the bundle, its licence and that source in DIR, for a release tarball
#
# The bundle comes from vendor/ beside this script if it is there, and otherwise from npm. A build
# that finds vendor/report_assets.inc takes that, and does not run this script.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
bundle='plotly-basic.min.js'

fail() {
  echo "odx: $*" >&2
  exit 1
}

# Sets $plotly to a folder that holds the bundle and its LICENSE. npm works in the folder $1.
find_bundle() {
  plotly=$here/vendor
  [ -f "$plotly/$bundle" ] && return
  plotly=$1/node_modules/plotly.js-basic-dist-min
  [ -f "$plotly/$bundle" ] && cmp -s "$here/package-lock.json" "$1/package-lock.json" && return
  command -v npm >/dev/null ||
    fail "building from a checkout needs npm, to fetch plotly.js. Install npm, or use a release tarball."
  rm -rf "$1/node_modules"
  mkdir -p "$1"
  cp "$here/package.json" "$here/package-lock.json" "$1"
  (cd "$1" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error >&2) ||
    fail "npm could not fetch plotly.js. Check the network, or use a release tarball."
}

# The SHA-256 of a file as a Content-Security-Policy names it: in base 64, not in hexadecimal.
policy_hash() {
  if command -v sha256sum >/dev/null; then sum=$(sha256sum <"$1"); else sum=$(shasum -a 256 <"$1"); fi
  echo "$sum" | awk '{
    digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
    hex = $1 "00"
    for (i = 1; i < 66; i += 3) {
      bits = 0
      for (j = 0; j < 3; j++) bits = 16 * bits + index("123456789abcdef", substr(hex, i + j, 1))
      text = text substr(digits, int(bits / 64) + 1, 1) substr(digits, bits % 64 + 1, 1)
    }
    print "sha256-" substr(text, 1, 43) "="
  }'
}

define() {
  printf 'const std::string_view %s = R"odx_asset(' "$1"
  cat "$2"
  printf ')odx_asset"sv;\n'
}

# A compiler need not take a literal of over 64 kB. Cutting at a comma never splits a character.
define_in_pieces() {
  printf 'const std::initializer_list<std::string_view> %s = {R"odx_asset(' "$1"
  LC_ALL=C awk 'BEGIN { RS = "," } {
    if (NR > 1) printf ","
    if (size > 30000) { printf ")odx_asset\"sv, R\"odx_asset("; size = 0 }
    printf "%s", $0
    size += length($0) + 1
  }' "$2"
  printf ')odx_asset"sv};\n'
}

# The page's own scripts are joined in the folder $1.
write_source() {
  plotly_hash=$(policy_hash "$plotly/$bundle")
  (cd "$here/assets" && cat charts.js history.js figures.js cards.js lists.js) >"$1/script.js"
  script_hash=$(policy_hash "$1/script.js")
  echo '// Written by embed.sh. Do not edit.'
  echo '#include "report/assets.hpp"'
  echo 'namespace odx::page::assets {'
  echo 'using std::string_view_literals::operator""sv;'
  define frame "$here/assets/page.html"
  define style "$here/assets/page.css"
  define script "$1/script.js"
  define_in_pieces plotly "$plotly/$bundle"
  define plotly_licence "$plotly/LICENSE"
  echo "const std::string_view script_hashes = \"'$plotly_hash' '$script_hash'\";"
  echo '}'
}

if [ $# -eq 2 ] && [ "$1" = --vendor ]; then
  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch"' EXIT
  find_bundle "$scratch"
  mkdir -p "$2"
  cp "$plotly/$bundle" "$plotly/LICENSE" "$2"
  write_source "$scratch" >"$2/report_assets.inc"
elif [ $# -eq 1 ]; then
  mkdir -p "$1"
  find_bundle "$1/plotly"
  write_source "$1" >"$1/report_assets.part"
  mv "$1/report_assets.part" "$1/report_assets.cpp"
else
  fail "usage: embed.sh [--vendor] DIR"
fi
