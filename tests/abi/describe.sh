#!/usr/bin/env bash
# describe.sh LIBRARY: prints the public ABI, with nothing that depends on the machine or on the
# inside of a handle.
set -euo pipefail
abidw --headers-dir include/odx --drop-private-types --exported-interfaces-only \
  --drop-undefined-syms --no-corpus-path --no-comp-dir-path --no-architecture --no-elf-needed \
  --no-show-locs --no-parameter-names --short-locs --type-id-style hash "$1"
