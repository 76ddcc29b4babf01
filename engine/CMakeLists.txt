find_package(Eigen3 REQUIRED NO_MODULE)

# Ninja and ccache see only the name of the list, so a copy is named after its contents.
file(MD5 ${CMAKE_CURRENT_SOURCE_DIR}/uncounted.txt digest)
configure_file(uncounted.txt uncounted-${digest}.txt COPYONLY)

# Whatever links the engine supplies the callbacks: libFuzzer, or bindings/coverage.cc.
# With a table of addresses, libFuzzer would walk all of it for each case that it keeps.
set(ENGINE_OPTIONS -fsanitize-coverage=inline-8bit-counters
  -fsanitize-coverage-ignorelist=${CMAKE_CURRENT_BINARY_DIR}/uncounted-${digest}.txt)
# The assertions of Abseil, Eigen and pybind11 are left to builds with sanitizers.
if(NOT TENSORSIFT_INSTRUMENTATION)
  list(APPEND ENGINE_OPTIONS -DNDEBUG)
endif()

file(GLOB_RECURSE ENGINE_SOURCES CONFIGURE_DEPENDS *.cc)
set(ENGINE_TESTS ${ENGINE_SOURCES})
list(FILTER ENGINE_TESTS INCLUDE REGEX "_test\\.cc$")
list(REMOVE_ITEM ENGINE_SOURCES ${ENGINE_TESTS} ${CMAKE_CURRENT_SOURCE_DIR}/bindings/coverage.cc)
set(ENGINE_MODULE_SOURCES ${ENGINE_SOURCES})
list(FILTER ENGINE_MODULE_SOURCES INCLUDE REGEX "/(bindings|tracer)/[^/]*$")
list(REMOVE_ITEM ENGINE_SOURCES ${ENGINE_MODULE_SOURCES})

add_library(tensorsift_engine STATIC ${ENGINE_SOURCES})
tensorsift_unity(tensorsift_engine BY_FOLDER)
set_target_properties(tensorsift_engine PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# std::stable_sort in libstdc++ 12 uses a function that the same library deprecates.
target_compile_options(tensorsift_engine PRIVATE ${ENGINE_OPTIONS} -Wno-deprecated-declarations)
target_link_libraries(tensorsift_engine PRIVATE Eigen3::Eigen)
# Of Abseil it takes only headers, so that the module needs no library.
target_include_directories(tensorsift_engine SYSTEM PUBLIC
  $<TARGET_PROPERTY:absl::inlined_vector,INTERFACE_INCLUDE_DIRECTORIES>)

add_library(tensorsift_engine_coverage OBJECT bindings/coverage.cc)
set_target_properties(tensorsift_engine_coverage PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

tensorsift_test(engine_test
  SOURCES ${ENGINE_TESTS}
  LIBRARIES tensorsift_engine tensorsift_engine_coverage)

# The module `tensorsift.engine`: the only part that is built for each interpreter.
find_package(Python 3.11...<3.15 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m pybind11 --cmakedir
  OUTPUT_VARIABLE pybind11_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(pybind11 3 CONFIG REQUIRED)

# Completes the module TARGET, as the package `tensorsift` in FOLDER of the build.
function(engine_package target folder)
  set(package ${CMAKE_BINARY_DIR}/${folder}/tensorsift)
  tensorsift_unity(${target})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME engine LIBRARY_OUTPUT_DIRECTORY ${package})
  # Its time goes into CPython, so more optimization would only lengthen the build.
  target_compile_options(${target} PRIVATE ${ENGINE_OPTIONS} -O1)
  target_link_libraries(${target} PRIVATE tensorsift_engine tensorsift_engine_coverage)
  set_property(GLOBAL APPEND PROPERTY TENSORSIFT_ENGINE_MODULES ${target})  # cuda/ links itself in.
  file(WRITE ${package}/__init__.py "")
endfunction()

pybind11_add_module(tensorsift_engine_module NO_EXTRAS ${ENGINE_MODULE_SOURCES})
engine_package(tensorsift_engine_module python)

# The same module for other interpreters, to test the tracer on their bytecode. FindPython serves
# one interpreter a build, so each of these is asked directly.
set(TENSORSIFT_OTHER_PYTHONS "" CACHE STRING
  "Interpreters that each get a target tensorsift_engine_module_VERSION")
foreach(python ${TENSORSIFT_OTHER_PYTHONS})
  execute_process(
    COMMAND ${python} -c "import sysconfig as s; print(s.get_python_version(), \
s.get_path('include'), s.get_config_var('EXT_SUFFIX'), sep=';', end='')"
    OUTPUT_VARIABLE facts COMMAND_ERROR_IS_FATAL ANY)
  list(POP_FRONT facts version headers suffix)
  set(target tensorsift_engine_module_${version})
  add_library(${target} MODULE EXCLUDE_FROM_ALL ${ENGINE_MODULE_SOURCES})
  set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX ${suffix} CXX_VISIBILITY_PRESET hidden)
  target_include_directories(${target} SYSTEM PRIVATE ${headers} ${pybind11_INCLUDE_DIR})
  engine_package(${target} python${version})
  set_target_properties(${target} ${target}_files PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endforeach()

set(PACKAGE_DIR lib/python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}/site-packages/tensorsift)
if(SKBUILD)
  set(PACKAGE_DIR .)  # A wheel installs into the package.
endif()
set(PACKAGE_DIR ${PACKAGE_DIR} PARENT_SCOPE)
install(TARGETS tensorsift_engine_module LIBRARY DESTINATION ${PACKAGE_DIR})
