include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# On macOS a program then finds the library with no rpath of its own, as pkg-config gives it none.
if(IS_ABSOLUTE ${CMAKE_INSTALL_LIBDIR})
  set_target_properties(odx PROPERTIES INSTALL_NAME_DIR ${CMAKE_INSTALL_LIBDIR})
else()
  set_target_properties(odx PROPERTIES INSTALL_NAME_DIR $<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR})
endif()
install(TARGETS odx EXPORT odx INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/odx TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
if(TARGET odx_sqlite)
  install(TARGETS odx_sqlite LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/odx)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/odx)
install(EXPORT odx NAMESPACE odx:: FILE odxConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(odxConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/odxConfigVersion.cmake DESTINATION ${package_folder})

# Relative to the .pc file, so that `cmake --install --prefix` and moving the tree both work.
file(RELATIVE_PATH pkgconfig_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/odx.pc.in odx.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/odx.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
