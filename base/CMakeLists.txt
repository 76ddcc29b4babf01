tensorsift_library(base PUBLIC absl::strings absl::str_format absl::cleanup
  nlohmann_json::nlohmann_json)
