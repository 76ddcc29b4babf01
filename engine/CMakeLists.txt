find_package(Eigen3 REQUIRED NO_MODULE)

# Whatever links the engine supplies the callbacks: libFuzzer, or bindings/coverage.cc.
set(ENGINE_COVERAGE -fsanitize-coverage=inline-8bit-counters,pc-table)

file(GLOB_RECURSE ENGINE_SOURCES CONFIGURE_DEPENDS *.cc)
set(ENGINE_TESTS ${ENGINE_SOURCES})
list(FILTER ENGINE_TESTS INCLUDE REGEX "_test\\.cc$")
list(REMOVE_ITEM ENGINE_SOURCES ${ENGINE_TESTS} ${CMAKE_CURRENT_SOURCE_DIR}/bindings/coverage.cc)
set(ENGINE_MODULE_SOURCES ${ENGINE_SOURCES})
list(FILTER ENGINE_MODULE_SOURCES INCLUDE REGEX "/(bindings|tracer)/[^/]*$")
list(REMOVE_ITEM ENGINE_SOURCES ${ENGINE_MODULE_SOURCES})

add_library(tensorsift_engine STATIC ${ENGINE_SOURCES})
set_target_properties(tensorsift_engine PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# std::stable_sort in libstdc++ 12 uses a function that the same library deprecates.
target_compile_options(tensorsift_engine PRIVATE ${ENGINE_COVERAGE} -Wno-deprecated-declarations)
target_link_libraries(tensorsift_engine PRIVATE Eigen3::Eigen)

add_library(tensorsift_engine_coverage OBJECT bindings/coverage.cc)
set_target_properties(tensorsift_engine_coverage PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

tensorsift_test(engine_test
  SOURCES ${ENGINE_TESTS}
  LIBRARIES tensorsift_engine tensorsift_engine_coverage)

# The module `tensorsift.engine`: the only part that is built for each interpreter.
find_package(Python 3.11...<3.14 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m pybind11 --cmakedir
  OUTPUT_VARIABLE pybind11_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(pybind11 3 CONFIG REQUIRED)

pybind11_add_module(tensorsift_engine_module NO_EXTRAS ${ENGINE_MODULE_SOURCES})

# pybind11 costs each file several seconds, so each folder is compiled as one unit. Editors and
# clang-tidy get their per-file commands from a twin that is never built.
set_target_properties(tensorsift_engine_module PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_MODE GROUP EXPORT_COMPILE_COMMANDS OFF)
foreach(source ${ENGINE_MODULE_SOURCES})
  string(REGEX MATCH "([^/]*)/[^/]*$" _ ${source})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${CMAKE_MATCH_1})
endforeach()
add_library(tensorsift_engine_module_files OBJECT EXCLUDE_FROM_ALL ${ENGINE_MODULE_SOURCES})
target_link_libraries(tensorsift_engine_module_files PRIVATE pybind11::module)

set(ENGINE_PACKAGE_DIR ${CMAKE_BINARY_DIR}/python/tensorsift)
set_target_properties(tensorsift_engine_module PROPERTIES
  OUTPUT_NAME engine LIBRARY_OUTPUT_DIRECTORY ${ENGINE_PACKAGE_DIR})
# Its time goes into CPython, so more optimization would only lengthen the build.
target_compile_options(tensorsift_engine_module PRIVATE ${ENGINE_COVERAGE} -O1)
target_link_libraries(tensorsift_engine_module PRIVATE tensorsift_engine tensorsift_engine_coverage)
configure_file(python/tensorsift/__init__.py ${ENGINE_PACKAGE_DIR}/__init__.py COPYONLY)

set(ENGINE_INSTALL_DIR
  lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages/tensorsift)
install(TARGETS tensorsift_engine_module LIBRARY DESTINATION ${ENGINE_INSTALL_DIR})
install(FILES python/tensorsift/__init__.py DESTINATION ${ENGINE_INSTALL_DIR})
