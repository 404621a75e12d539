// What the kernels need from outside. It is included before an instruction set is switched on, so
// that no function shared with the rest of the program is compiled for that set.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "search/kernels.hpp"

#define ODX_PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define ODX_BEGIN_TARGET(features) \
  ODX_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define ODX_END_TARGET ODX_PRAGMA(clang attribute pop)
#else
#define ODX_BEGIN_TARGET(features) ODX_PRAGMA(GCC push_options) ODX_PRAGMA(GCC target(features))
#define ODX_END_TARGET ODX_PRAGMA(GCC pop_options)
#endif

// Arrays of vectors stay in registers only if their loops are unrolled, which -O2 does not do.
#define ODX_UNROLL ODX_PRAGMA(GCC unroll 16)
#define ODX_INLINE __attribute__((always_inline)) inline
