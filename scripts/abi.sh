#!/usr/bin/env bash
# ./run abi: records the ABI of this build as the baseline that the tests compare with.
source "$(dirname "$0")/common.sh"

need @tests abigail-tools=abidw
target=odx build_with_tests
bash tests/abi/describe.sh build/libodx.so >build/libodx.abi
mv build/libodx.abi tests/abi/libodx.abi
echo "Wrote tests/abi/libodx.abi"
