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
