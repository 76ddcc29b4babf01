# The dialects are compiled in, so the program needs no data files to judge a case.
file(GLOB dialect_paths CONFIGURE_DEPENDS dialects/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${dialect_paths})
foreach(path ${dialect_paths})
  get_filename_component(name ${path} NAME_WE)
  file(READ ${path} text)
  string(APPEND DIALECT_FILES "{\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
configure_file(dialects/dialect_files.h.in
  ${PROJECT_BINARY_DIR}/generated/reference/dialect_files.h @ONLY)

tensorsift_library(reference BY_FOLDER
  PUBLIC tensorsift_base absl::flat_hash_map absl::inlined_vector
  PRIVATE tomlplusplus::tomlplusplus ${RE2_LIBRARY})
# Without these, each conversion to an integer switches the rounding mode, and `floor` is a call.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(tensorsift_reference PUBLIC -march=x86-64-v2)
endif()
target_include_directories(tensorsift_reference SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)

if(BUILD_TESTING)
  add_executable(reference_probe probe/main.cc)
  target_link_libraries(reference_probe PRIVATE tensorsift_reference)
  set_target_properties(reference_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
  target_compile_definitions(reference_test PRIVATE
    DIALECT_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/dialects")
endif()
