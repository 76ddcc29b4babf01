find_package(rapidcheck REQUIRED)

tensorsift_library(properties PUBLIC tensorsift_fuzz PRIVATE rapidcheck)
