# How libraries and test programs are made.

# tensorsift_unity(TARGET [BY_FOLDER]): compiles the target's sources as one unit, or as one for each
# folder. Most of a file's time goes into headers and template instances that its neighbours need
# too. So a name in an unnamed namespace must be unique within the unit.
function(tensorsift_unity target)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX "\\.cc$")
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
  if("BY_FOLDER" IN_LIST ARGN)
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
    foreach(source ${sources})
      file(RELATIVE_PATH path ${PROJECT_SOURCE_DIR} ${source})
      string(REGEX MATCH "^[a-z]+(/[a-z]+/)?" folder ${path})
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
  endif()

  # Editors get a command for each file from this twin, which is never built.
  add_library(${target}_files OBJECT EXCLUDE_FROM_ALL ${sources})
  target_include_directories(${target}_files SYSTEM PRIVATE
    $<FILTER:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,EXCLUDE,^${PROJECT_SOURCE_DIR}$>)
  target_compile_definitions(${target}_files PRIVATE
    $<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>)
endfunction()

# tensorsift_test(NAME SOURCES ... LIBRARIES ...): one GoogleTest program, registered with CTest.
function(tensorsift_test name)
  if(BUILD_TESTING)
    cmake_parse_arguments(TEST "" "" "SOURCES;LIBRARIES" ${ARGN})
    add_executable(${name} ${TEST_SOURCES})
    tensorsift_unity(${name})
    target_compile_options(${name} PRIVATE -O0)
    target_link_libraries(${name} PRIVATE ${TEST_LIBRARIES} GTest::gmock GTest::gtest_main)
    add_test(NAME ${name} COMMAND ${name})
  endif()
endfunction()

# tensorsift_library(FOLDER [BY_FOLDER] [PUBLIC|PRIVATE libraries...]): the library
# tensorsift_FOLDER from the folder's sources, and the test program FOLDER_test from its *_test.cc.
function(tensorsift_library folder)
  cmake_parse_arguments(LIBRARY "BY_FOLDER" "" "" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  set(tests ${sources})
  list(FILTER sources EXCLUDE REGEX "(_test|/main|/fuzz/standalone/[^/]*)\\.cc$")
  list(FILTER tests INCLUDE REGEX "_test\\.cc$")
  add_library(tensorsift_${folder} STATIC ${sources})
  tensorsift_unity(tensorsift_${folder} ${ARGN})
  target_link_libraries(tensorsift_${folder} ${LIBRARY_UNPARSED_ARGUMENTS})
  if(tests)
    tensorsift_test(${folder}_test SOURCES ${tests} LIBRARIES tensorsift_${folder})
  endif()
endfunction()
