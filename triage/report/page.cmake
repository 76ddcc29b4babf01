# The report's page is compiled in, so the program needs no data files to write one.
foreach(name page.html page.css elements.js plots.js findings.js operators.js page.js)
  set(path ${CMAKE_CURRENT_LIST_DIR}/page/${name})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} text)
  string(REGEX REPLACE ".*\\." "" extension ${name})
  string(APPEND PAGE_${extension} "${text}")
endforeach()
configure_file(${CMAKE_CURRENT_LIST_DIR}/page_files.cc.in page_files.cc @ONLY)
target_sources(tensorsift_triage PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_files.cc)
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/finding_details.cc PROPERTIES
  COMPILE_DEFINITIONS TENSORSIFT_VERSION="${PROJECT_VERSION}")
