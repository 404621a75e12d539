# One program for each file. tests/c sees only the public API, tests/core also the internals, and
# tests/trust injects faults.
enable_testing()
find_library(ODX_CMOCKA cmocka)
if(NOT ODX_CMOCKA)
  message(FATAL_ERROR "The tests need cmocka. On Debian or Ubuntu:\n  apt-get install libcmocka-dev")
endif()

# The ABI check reads the types of the public functions from their debug information.
if(CMAKE_BUILD_TYPE STREQUAL Release)
  file(GLOB api_sources src/capi/*.cpp)
  set_source_files_properties(${api_sources} PROPERTIES COMPILE_OPTIONS -g)
endif()

function(odx_add_tests folder prefix)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c ${folder}/*.cpp)
  foreach(source ${sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(test_${prefix}${name} ${source})
    target_link_libraries(test_${prefix}${name} PRIVATE ${ARGN} ${ODX_CMOCKA} m Threads::Threads)
    # Only the C++ driver links all of UBSan's runtime, which the core needs.
    set_target_properties(test_${prefix}${name} PROPERTIES LINKER_LANGUAGE CXX)
    add_test(NAME ${prefix}${name} COMMAND test_${prefix}${name})
  endforeach()
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS tests/c/support/*.c)
add_library(odx_test_support OBJECT ${support_sources})
target_include_directories(odx_test_support PUBLIC include)

odx_add_tests(tests/c "" odx odx_test_support)
odx_add_tests(tests/core core_ odx_core)

file(GLOB trust_sources CONFIGURE_DEPENDS tests/trust/support/*.cpp)
add_library(odx_trust_support OBJECT ${trust_sources})
target_link_libraries(odx_trust_support PUBLIC odx_core)
target_compile_definitions(
  odx_trust_support PRIVATE ODX_STORED_MODELS="${PROJECT_SOURCE_DIR}/tests/conformance/stored")

add_library(odx_metered_heap OBJECT tests/trust/heap/heap.cpp)
foreach(function malloc calloc realloc aligned_alloc free)
  target_link_options(odx_metered_heap INTERFACE LINKER:--wrap=${function})
endforeach()
odx_add_tests(tests/trust trust_ odx_core odx_trust_support)
# Not the thread test: TSan's operator new cannot be replaced.
foreach(name allocation cancel limits)
  target_link_libraries(test_trust_${name} PRIVATE odx_metered_heap)
endforeach()

if(ODX_BUILD_FUZZERS)
  add_library(odx_fuzz_support OBJECT tests/fuzz/support/fuzzing.cpp)
  target_include_directories(odx_fuzz_support PUBLIC include)
  target_link_options(odx_fuzz_support INTERFACE -fsanitize=fuzzer)
  add_custom_target(fuzzers)
  file(GLOB fuzz_sources CONFIGURE_DEPENDS tests/fuzz/*.cpp)
  foreach(source ${fuzz_sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(fuzz_${name} ${source})
    target_link_libraries(fuzz_${name} PRIVATE odx_core odx_trust_support odx_fuzz_support)
    target_compile_options(fuzz_${name} PRIVATE -fsanitize=fuzzer-no-link)
    add_dependencies(fuzzers fuzz_${name})
  endforeach()
  set(json_sources input/json_rows.cpp input/cells.cpp core.cpp)
  list(TRANSFORM json_sources PREPEND bindings/sqlite/)
  target_sources(fuzz_json_rows PRIVATE ${json_sources})
  target_include_directories(fuzz_json_rows PRIVATE bindings/sqlite)
  odx_find_headers(odx_sqlite_headers sqlite3ext.h libsqlite3-dev)
  target_link_libraries(fuzz_json_rows PRIVATE odx_sqlite_headers)
endif()
