# Makes the target odx_utf8proc. A release tarball carries utf8proc's source, which is compiled into
# each library; a checkout links the system's.
odx_find_headers(odx_utf8proc_headers utf8proc.h libutf8proc-dev)
if(EXISTS ${PROJECT_SOURCE_DIR}/vendor/utf8proc/utf8proc.c)
  add_library(odx_utf8proc STATIC vendor/utf8proc/utf8proc.c)
  target_compile_definitions(odx_utf8proc PUBLIC UTF8PROC_STATIC)
  target_link_libraries(odx_utf8proc PUBLIC odx_utf8proc_headers)
  set_target_properties(odx_utf8proc PROPERTIES C_VISIBILITY_PRESET hidden)
else()
  find_library(ODX_UTF8PROC utf8proc)
  if(NOT ODX_UTF8PROC)
    message(FATAL_ERROR
      "odx needs the library utf8proc. On Debian or Ubuntu:\n"
      "  apt-get install libutf8proc-dev\n"
      "Elsewhere, pass -DODX_UTF8PROC=FILE, or build from a release tarball, which carries it.")
  endif()
  add_library(odx_utf8proc INTERFACE)
  target_link_libraries(odx_utf8proc INTERFACE odx_utf8proc_headers ${ODX_UTF8PROC})
endif()
