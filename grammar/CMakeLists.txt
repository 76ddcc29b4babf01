# The grammar is compiled in, like the dialects.
file(GLOB_RECURSE grammar_paths CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.grammar)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${grammar_paths})
foreach(path ${grammar_paths})
  file(READ ${path} text)
  string(APPEND GRAMMAR_FILES "{\"${path}\", R\"grammar(${text})grammar\"},\n")
endforeach()
configure_file(grammar_files.h.in ${PROJECT_BINARY_DIR}/generated/grammar/grammar_files.h @ONLY)

tensorsift_library(grammar PUBLIC tensorsift_reference PRIVATE ${RE2_LIBRARY})
target_include_directories(tensorsift_grammar SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
