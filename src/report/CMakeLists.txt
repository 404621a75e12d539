set(assets ${CMAKE_CURRENT_BINARY_DIR}/report_assets.cpp)
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/vendor/report_assets.inc)
  # A release tarball has this ready, since Windows has no shell.
  configure_file(vendor/report_assets.inc ${assets} COPYONLY)
else()
  add_custom_command(
    OUTPUT ${assets}
    COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/embed.sh ${CMAKE_CURRENT_BINARY_DIR}
    DEPENDS embed.sh package-lock.json assets/page.html assets/page.css assets/charts.js
            assets/history.js assets/figures.js assets/cards.js assets/lists.js
    COMMENT "Embedding the report's assets and plotly.js"
    VERBATIM)

  # A target of another folder cannot see the rule above, so it waits for one of this folder.
  add_custom_target(odx_report_assets DEPENDS ${assets})
  add_dependencies(odx_core odx_report_assets)
endif()
target_sources(odx_core PRIVATE ${assets})
set_source_files_properties(${assets} TARGET_DIRECTORY odx_core
                            PROPERTIES GENERATED ON SKIP_UNITY_BUILD_INCLUSION ON)
