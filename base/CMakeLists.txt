tensorsift_library(base PUBLIC absl::strings absl::cleanup nlohmann_json::nlohmann_json)
