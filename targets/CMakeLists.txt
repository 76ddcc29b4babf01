tensorsift_library(targets PUBLIC tensorsift_grammar tensorsift_catalogue
  PRIVATE tensorsift_cuda ${RE2_LIBRARY})
# std::stable_partition in libstdc++ 12 uses a function that the same library deprecates.
target_compile_options(tensorsift_targets PRIVATE -Wno-deprecated-declarations)
if(BUILD_TESTING AND TARGET targets_test)
  target_link_libraries(targets_test PRIVATE tensorsift_engine_coverage)
endif()

install(DIRECTORY python/ DESTINATION share/tensorsift FILES_MATCHING PATTERN "*.py" PATTERN "*.rows"
  PATTERN "*_test.py" EXCLUDE PATTERN "conftest.py" EXCLUDE PATTERN "__pycache__" EXCLUDE)
