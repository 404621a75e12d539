# What odx needs of the compiler. bindings/r/configure asks the same.
include(CheckCXXCompilerFlag)
include(CheckCXXSourceCompiles)

if(MSVC OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(FATAL_ERROR "odx needs GCC or Clang, for a 64-bit system. On Windows use MinGW-w64, as "
    "Rtools and MSYS2 have it. A program of any compiler can call the DLL that this makes.")
endif()

check_cxx_source_compiles("#include <charconv>
  int main() { char text[32]; return *std::to_chars(text, text + 32, 0.5).ptr; }" ODX_HAS_TO_CHARS)
if(NOT ODX_HAS_TO_CHARS)
  unset(ODX_HAS_TO_CHARS CACHE)
  message(FATAL_ERROR "odx needs std::to_chars for doubles, which came with GCC 11, libc++ 14 and "
    "macOS 13.3. On a Mac, CMAKE_OSX_DEPLOYMENT_TARGET must not be lower than that.")
endif()

# Fused multiply-adds would make results differ between instruction sets.
add_compile_options(-Wall -Wextra -ffp-contract=off)

if(WIN32)
  # Each DLL stands alone: its host would not find the compiler's own.
  add_link_options(-static)
endif()
if(WIN32 AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC aligns the stack to 16 bytes here, yet spills wider vectors by moves that need more.
  check_cxx_compiler_flag(-Wa,-muse-unaligned-vector-move ODX_HAS_UNALIGNED_MOVES)
  if(NOT ODX_HAS_UNALIGNED_MOVES)
    unset(ODX_HAS_UNALIGNED_MOVES CACHE)
    message(FATAL_ERROR "odx needs binutils 2.38 or later, or GCC's code for AVX would crash.")
  endif()
  # Without optimisation, a unit may have more sections than a plain object file can count.
  add_compile_options(-Wa,-muse-unaligned-vector-move -Wa,-mbig-obj)
endif()
