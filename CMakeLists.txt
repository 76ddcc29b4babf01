cmake_minimum_required(VERSION 3.25)
project(tensorsift VERSION 0.1.0 LANGUAGES CXX)

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "tensorsift needs clang, for libFuzzer. ./dev setup installs it.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
add_compile_options(-Wall -Wextra -Wno-sign-compare -Wno-missing-field-initializers
                    -ffp-contract=off)
include_directories(${PROJECT_SOURCE_DIR})

set(TENSORSIFT_INSTRUMENTATION "" CACHE STRING
  "Compiler flags, such as sanitizers, for the engine and whatever else a fuzzer tests")
add_link_options("SHELL:${TENSORSIFT_INSTRUMENTATION}")

include(CTest)
if(BUILD_TESTING)
  find_package(GTest REQUIRED)
endif()

include(cmake/targets.cmake)

find_package(absl REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_library(RE2_LIBRARY re2 REQUIRED)

# The libraries may lie in a conda environment, where the loader would not look. They need its C++
# runtime, which is newer than the compiler's.
cmake_path(GET RE2_LIBRARY PARENT_PATH libraries)
if(EXISTS ${libraries}/../conda-meta)
  set(CMAKE_INSTALL_RPATH ${libraries})
  link_directories(${libraries})
endif()

add_subdirectory(base)
add_subdirectory(reference)
add_subdirectory(grammar)
add_subdirectory(catalogue)
add_subdirectory(engine)
foreach(target tensorsift_engine tensorsift_engine_module)
  target_compile_options(${target} PRIVATE "SHELL:${TENSORSIFT_INSTRUMENTATION}")
endforeach()
add_subdirectory(cuda)
add_subdirectory(targets)
add_subdirectory(triage)
add_subdirectory(fuzz)
add_subdirectory(properties)
add_subdirectory(cli)
add_subdirectory(bench)

# A case makes thousands of small allocations, which cost a quarter of the time under glibc. The
# sanitizers bring their own allocator.
if(NOT TENSORSIFT_INSTRUMENTATION)
  find_package(mimalloc REQUIRED)
  target_link_libraries(tensorsift PRIVATE mimalloc)
  target_link_libraries(tensorsift_bench PRIVATE mimalloc)
endif()

# A wheel holds all of the above inside the package, and this starts it.
if(SKBUILD)
  install(FILES cli/launcher.py DESTINATION . RENAME __main__.py)
endif()
