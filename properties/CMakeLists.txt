find_package(rapidcheck REQUIRED)

tensorsift_library(properties PUBLIC tensorsift_fuzz rapidcheck)

if(BUILD_TESTING)
  # The test program starts workers, and looks for their code where an installed program would.
  file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/share)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/targets/python ${CMAKE_BINARY_DIR}/share/tensorsift SYMBOLIC)
  set_tests_properties(properties_test PROPERTIES ENVIRONMENT
    "TENSORSIFT_PYTHON=${Python_EXECUTABLE};PYTHONPATH=${CMAKE_BINARY_DIR}/python")
endif()
