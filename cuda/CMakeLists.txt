# The library tensorsift_cuda always has the simulated device, and with a toolkit the GPU too.
set(TENSORSIFT_CUDA AUTO CACHE STRING
  "Compile the kernels for a GPU: ON, OFF, TOOLKIT if that is found, or AUTO if the driver is too")
set(TENSORSIFT_CUDA_ARCHITECTURE 90 CACHE STRING "The GPU that gets machine code; others get PTX")

if(TENSORSIFT_CUDA MATCHES "^(AUTO|TOOLKIT)$")
  find_program(nvidia_smi nvidia-smi NO_CACHE)
  if(nvidia_smi OR TENSORSIFT_CUDA STREQUAL "TOOLKIT")
    find_package(CUDAToolkit 12 QUIET)
  endif()
elseif(TENSORSIFT_CUDA)
  find_package(CUDAToolkit 12 REQUIRED)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cu)
list(FILTER sources EXCLUDE REGEX "/cuda/bundle/[^/]*$")
set(tests ${sources})
list(FILTER sources EXCLUDE REGEX "_test\\.cc$")
list(FILTER tests INCLUDE REGEX "_test\\.cc$")

add_library(tensorsift_cuda STATIC ${sources})
set_target_properties(tensorsift_cuda PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_compile_options(tensorsift_cuda PRIVATE "SHELL:${TENSORSIFT_INSTRUMENTATION}")
target_link_libraries(tensorsift_cuda PUBLIC tensorsift_engine)
target_link_options(tensorsift_cuda INTERFACE "LINKER:--undefined=tensorsift_cuda_is_linked")

foreach(kernel ${kernels})
  if(NOT kernel MATCHES "^toolkit/")
    set(simulated ${CMAKE_CURRENT_BINARY_DIR}/simulated/${kernel}.cc)
    file(CONFIGURE OUTPUT ${simulated} CONTENT "#include \"cuda/${kernel}\"\n")
    target_sources(tensorsift_cuda PRIVATE ${simulated})
  endif()
endforeach()

tensorsift_unity(tensorsift_cuda)

# nvcc is called directly: as a CMake language it would have to be enabled for the whole project.
if(CUDAToolkit_FOUND)
  set(architecture ${TENSORSIFT_CUDA_ARCHITECTURE})
  set(oldest 75)
  if(architecture LESS oldest)
    set(oldest ${architecture})
  endif()
  target_compile_definitions(tensorsift_cuda PRIVATE TENSORSIFT_HAS_TOOLKIT
    TENSORSIFT_CUDA_ARCHITECTURE=${architecture} TENSORSIFT_CUDA_OLDEST=${oldest})
  target_link_libraries(tensorsift_cuda PRIVATE CUDA::cudart_static)
  foreach(kernel ${kernels})
    string(REPLACE "/" "_" name ${kernel})
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
    # Without fused multiply-adds, the GPU rounds as the CPU and the simulated device do.
    add_custom_command(OUTPUT ${object}
      COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${CUDAToolkit_NVCC_EXECUTABLE}
        -std=c++20 -O2 --expt-relaxed-constexpr --fmad=false -I${PROJECT_SOURCE_DIR}
        -gencode=arch=compute_${oldest},code=sm_${architecture}
        -gencode=arch=compute_${oldest},code=compute_${oldest}
        -Xcompiler=-fPIC -Xcompiler=-fvisibility=hidden
        -MD -MF ${object}.d -c ${CMAKE_CURRENT_SOURCE_DIR}/${kernel} -o ${object}
      DEPENDS ${kernel} DEPFILE ${object}.d COMMENT "Building CUDA object ${kernel}" VERBATIM)
    target_sources(tensorsift_cuda PRIVATE ${object})
  endforeach()
endif()

get_property(modules GLOBAL PROPERTY TENSORSIFT_ENGINE_MODULES)
foreach(module ${modules})
  target_link_libraries(${module} PRIVATE tensorsift_cuda)
endforeach()

# The same tests run on the GPU, if there is one, and on the simulated device.
if(BUILD_TESTING AND tests)
  tensorsift_test(cuda_test SOURCES ${tests} LIBRARIES tensorsift_cuda tensorsift_engine_coverage)
  set_tests_properties(cuda_test PROPERTIES
    ENVIRONMENT TENSORSIFT_CUDA= SKIP_REGULAR_EXPRESSION "no usable GPU")
  add_test(NAME cuda_simulated_test COMMAND cuda_test)
  set_tests_properties(cuda_simulated_test PROPERTIES ENVIRONMENT TENSORSIFT_CUDA=simulate)
endif()
