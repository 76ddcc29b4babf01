# Distributions put the processor in the name of the file, and LLVM's own builds in its folder's.
foreach(suffix -${CMAKE_SYSTEM_PROCESSOR}.a .a)
  execute_process(
    COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.fuzzer_no_main${suffix}
    OUTPUT_VARIABLE LIBFUZZER OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  if(EXISTS ${LIBFUZZER})
    break()
  endif()
endforeach()
if(NOT EXISTS ${LIBFUZZER})
  message(FATAL_ERROR "libFuzzer is missing: install clang's runtime (libclang-rt-19-dev).")
endif()

tensorsift_library(fuzz PUBLIC tensorsift_triage ${LIBFUZZER} PRIVATE ${RE2_LIBRARY})
add_subdirectory(standalone)

install(DIRECTORY cluster/python/ DESTINATION share/tensorsift FILES_MATCHING PATTERN "*.py"
  PATTERN "*_test.py" EXCLUDE PATTERN "conftest.py" EXCLUDE PATTERN "__pycache__" EXCLUDE)
