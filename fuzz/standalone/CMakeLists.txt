# Standard libFuzzer binaries, built by the target `fuzzers` into the folder of that name.
set(TENSORSIFT_FUZZING_ENGINE -fsanitize=fuzzer CACHE STRING "What gives the fuzzers their main()")

add_library(tensorsift_harness OBJECT EXCLUDE_FROM_ALL harness.cc damage.cc)
target_link_libraries(tensorsift_harness PRIVATE tensorsift_fuzz)
add_custom_target(fuzzers)
foreach(name engine_fuzzer case_fuzzer reply_fuzzer)
  add_executable(${name} EXCLUDE_FROM_ALL ${name}.cc)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fuzzers)
  target_link_libraries(${name} PRIVATE
    ${TENSORSIFT_FUZZING_ENGINE} tensorsift_harness tensorsift_fuzz)
  # clang would put libFuzzer's libstdc++ before a shared ASan, which must be loaded first.
  target_link_options(${name} PRIVATE -static-libsan -Wl,--as-needed)
  add_dependencies(fuzzers ${name})
endforeach()

# To the engine's fuzzer reference/ and targets/ only judge, and are left fast. To the other two they
# are the code under test, so those get an instrumented copy, whose objects the linker takes first.
if(TENSORSIFT_INSTRUMENTATION)
  get_target_property(reference tensorsift_reference SOURCES)
  get_target_property(targets tensorsift_targets SOURCES)
  add_library(tensorsift_readers OBJECT EXCLUDE_FROM_ALL ${reference} ${targets})
  tensorsift_unity(tensorsift_readers BY_FOLDER)
  target_include_directories(tensorsift_readers SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/generated)
  target_link_libraries(tensorsift_readers PRIVATE tomlplusplus::tomlplusplus)
  target_compile_options(tensorsift_readers PRIVATE
    "SHELL:${TENSORSIFT_INSTRUMENTATION}" -fsanitize-coverage=inline-8bit-counters)
  foreach(name case_fuzzer reply_fuzzer)
    target_link_libraries(${name} PRIVATE tensorsift_readers)
  endforeach()
endif()
