find_package(CLI11 REQUIRED)

add_executable(tensorsift main.cc file_commands.cc fuzz_command.cc list_commands.cc
  selftest_command.cc)
target_compile_definitions(tensorsift PRIVATE TENSORSIFT_VERSION="${PROJECT_VERSION}")
target_link_libraries(tensorsift PRIVATE tensorsift_fuzz CLI11::CLI11 absl::time)
# libFuzzer looks the custom mutator up by name, so the linker must keep it.
target_link_options(tensorsift PRIVATE -Wl,--undefined=LLVMFuzzerCustomMutator)
install(TARGETS tensorsift)
