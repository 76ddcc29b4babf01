find_package(CLI11 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(tensorsift ${sources})
tensorsift_unity(tensorsift)
target_compile_definitions(tensorsift PRIVATE TENSORSIFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(tensorsift PRIVATE tensorsift_fuzz CLI11::CLI11 absl::time)
if(TARGET tensorsift_properties)
  target_link_libraries(tensorsift PRIVATE tensorsift_properties)
endif()
# libFuzzer looks the custom mutator up by name, so the linker must keep it.
target_link_options(tensorsift PRIVATE -Wl,--undefined=LLVMFuzzerCustomMutator)
install(TARGETS tensorsift)
install(FILES python/tensorsift/__init__.py python/tensorsift/py.typed DESTINATION ${PACKAGE_DIR})
