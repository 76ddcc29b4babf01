find_package(Eigen3 REQUIRED NO_MODULE)

# Whatever links the engine supplies the callbacks: libFuzzer, or bindings/coverage.cc.
set(ENGINE_COVERAGE -fsanitize-coverage=inline-8bit-counters,pc-table)

add_library(tensorsift_engine STATIC
  api.cc
  core/argument.cc core/dtype.cc core/elements.cc core/error.cc core/faults.cc core/shape.cc
  core/tensor.cc
  ops/along_dim.cc ops/binary.cc ops/family.cc ops/indexing.cc ops/matmul.cc ops/movement.cc
  ops/operator.cc ops/reductions.cc ops/rows.cc ops/selection.cc ops/unary.cc ops/unique.cc
  ops/views.cc
  program/ir.cc program/legacy.cc program/recorder.cc program/translator.cc)
set_target_properties(tensorsift_engine PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
# std::stable_sort in libstdc++ 12 uses a function that the same library deprecates.
target_compile_options(tensorsift_engine PRIVATE ${ENGINE_COVERAGE} -Wno-deprecated-declarations)
target_link_libraries(tensorsift_engine PRIVATE Eigen3::Eigen)

add_library(tensorsift_engine_coverage OBJECT bindings/coverage.cc)
set_target_properties(tensorsift_engine_coverage PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

tensorsift_test(engine_test
  SOURCES api_test.cc core/narrow_float_test.cc program/ir_test.cc
  LIBRARIES tensorsift_engine tensorsift_engine_coverage)

# The module `tensorsift.engine`: the only part that is built for each interpreter.
find_package(Python 3.11...<3.14 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m pybind11 --cmakedir
  OUTPUT_VARIABLE pybind11_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(pybind11 3 CONFIG REQUIRED)

set(ENGINE_MODULE_SOURCES
  bindings/attributes.cc bindings/data.cc bindings/module.cc bindings/objects.cc
  bindings/operators.cc
  tracer/calls.cc tracer/decoder.cc tracer/expressions.cc tracer/graph.cc tracer/guard.cc
  tracer/names.cc tracer/simulator.cc tracer/tracer.cc tracer/values.cc tracer/variables.cc)
pybind11_add_module(tensorsift_engine_module NO_EXTRAS ${ENGINE_MODULE_SOURCES})

# pybind11 costs each file several seconds, so the module is compiled as one unit. Editors and
# clang-tidy get their per-file commands from a twin that is never built.
set_target_properties(tensorsift_engine_module PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_COMPILE_COMMANDS OFF)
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
