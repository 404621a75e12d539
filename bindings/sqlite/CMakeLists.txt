# The extension holds its own copy of the core and shows only its entry point, so that it can share
# a process with libodx or the R package. It takes SQLite from its host.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(odx_sqlite MODULE ${sources})
target_include_directories(odx_sqlite PRIVATE .)
target_link_libraries(odx_sqlite PRIVATE odx_core odx_sqlite_headers)
# `.load odx` adds the suffix of a shared library, which on macOS is not that of a module.
set_target_properties(odx_sqlite PROPERTIES PREFIX "" OUTPUT_NAME odx
  SUFFIX ${CMAKE_SHARED_LIBRARY_SUFFIX} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
odx_export_only(odx_sqlite ${CMAKE_CURRENT_SOURCE_DIR}/exports.map sqlite3_odx_init)
