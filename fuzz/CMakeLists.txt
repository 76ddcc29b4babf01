execute_process(
  COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR}.a
  OUTPUT_VARIABLE LIBFUZZER OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
if(NOT EXISTS ${LIBFUZZER})
  message(FATAL_ERROR "libFuzzer is missing: install clang's runtime (libclang-rt-19-dev).")
endif()

tensorsift_library(fuzz PUBLIC tensorsift_triage absl::str_format ${LIBFUZZER})
