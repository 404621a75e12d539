# Makes the interface target `target` for a header-only library. A release tarball carries these
# under vendor/include; a checkout takes them from the system.
function(odx_find_headers target header debian_package)
  if(TARGET ${target})
    return()
  endif()
  string(TOUPPER ${target} folder)
  find_path(${folder} ${header} HINTS ${PROJECT_SOURCE_DIR}/vendor/include PATH_SUFFIXES eigen3)
  if(NOT ${folder})
    message(FATAL_ERROR
      "odx needs the header <${header}>. On Debian or Ubuntu:\n"
      "  apt-get install ${debian_package}\n"
      "Elsewhere, pass -D${folder}=FOLDER, or build from a release tarball, which carries it.")
  endif()
  add_library(${target} INTERFACE)
  target_include_directories(${target} SYSTEM INTERFACE ${${folder}})
endfunction()
