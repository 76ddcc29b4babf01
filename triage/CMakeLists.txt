find_package(SQLiteCpp REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(pugixml REQUIRED)

tensorsift_library(triage
  PUBLIC tensorsift_targets
  PRIVATE SQLiteCpp SQLite::SQLite3 tomlplusplus::tomlplusplus absl::time
    pugixml::pugixml ${RE2_LIBRARY})
target_compile_definitions(tensorsift_triage PRIVATE TENSORSIFT_VERSION="${PROJECT_VERSION}")
if(TARGET triage_test)
  target_link_libraries(triage_test PRIVATE tensorsift_engine_coverage)
endif()
include(report/page.cmake)
