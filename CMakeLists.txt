cmake_minimum_required(VERSION 3.22)

# The header states the version.
file(STRINGS include/odx/odx.h version_line REGEX "^#define ODX_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(odx VERSION ${version} LANGUAGES C CXX
  DESCRIPTION "Explainable outlier detection and case-based reasoning for tables")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/odx/odx.h)

option(ODX_BUILD_SQLITE "Build the SQLite extension" ON)
option(ODX_BUILD_TESTS "Build the cmocka tests" OFF)
option(ODX_BUILD_FUZZERS "Build the libFuzzer targets (needs clang)" OFF)

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
# R compiles at -O2, so that is the level at which the core must be fast.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
include(cmake/toolchain.cmake)
include(cmake/exports.cmake)

find_package(Threads REQUIRED)
include(cmake/headers.cmake)
odx_find_headers(odx_eigen_headers Eigen/Core libeigen3-dev)
odx_find_headers(odx_json_headers nlohmann/json.hpp nlohmann-json3-dev)
odx_find_headers(odx_nanoflann_headers nanoflann.hpp libnanoflann-dev)
odx_find_headers(odx_fast_float_headers fast_float/fast_float.h libfast-float-dev)
include(cmake/utf8proc.cmake)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.cpp)
add_library(odx_core OBJECT ${core_sources})
target_include_directories(odx_core PUBLIC include src)
target_compile_definitions(odx_core PRIVATE EIGEN_DONT_PARALLELIZE)
target_link_libraries(odx_core
  PUBLIC odx_eigen_headers odx_json_headers odx_nanoflann_headers odx_fast_float_headers
    odx_utf8proc Threads::Threads)
# A unity build has one unit for each folder, as the R package has.
set_target_properties(odx_core PROPERTIES UNITY_BUILD_MODE GROUP)
foreach(source ${core_sources})
  cmake_path(GET source PARENT_PATH folder)
  cmake_path(GET folder FILENAME folder)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
endforeach()

add_library(odx SHARED)
add_library(odx::odx ALIAS odx)
target_link_libraries(odx PRIVATE odx_core)
target_include_directories(odx PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(odx PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
odx_export_only(odx ${PROJECT_SOURCE_DIR}/cmake/libodx.map ${odx_functions})

add_subdirectory(src/report)
if(ODX_BUILD_SQLITE)
  odx_find_headers(odx_sqlite_headers sqlite3ext.h libsqlite3-dev)
  add_subdirectory(bindings/sqlite)
endif()
include(cmake/install.cmake)

if(ODX_BUILD_TESTS)
  include(cmake/tests.cmake)
endif()
