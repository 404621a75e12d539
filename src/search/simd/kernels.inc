// All the kernels, for the instruction set whose namespace includes this.

#include "search/simd/keys.inc"

#include "search/simd/boxes.inc"
#include "search/simd/exact.inc"
#include "search/simd/prepare.inc"
#include "search/simd/scan.inc"
#include "search/simd/select.inc"

constexpr Kernels kernels = {isa_name,  most_ordered, narrows,        has_gap,
                             measure,   attribute,    order,          rotate,
                             enclose,   size_up,      find_fallbacks, narrow,
                             reach_box, scan_leaf,    bound_keys,     drop_keys_above};
