add_executable(tensorsift_bench main.cc constructs.cc generation.cc judging.cc oracles.cc)
target_link_libraries(tensorsift_bench PRIVATE tensorsift_fuzz)
tensorsift_unity(tensorsift_bench)
