// Places in a call's record, by the paths of targets/worker/README.md.
#pragma once

#include <nlohmann/json.hpp>
#include <span>

#include "reference/interpreter/evaluation.h"

namespace tensorsift {

using Json = nlohmann::json;

// Null if the record has no such place.
const Value* value_at(const CallRecord& call, const Json& path);
// The path of each array.
std::vector<Json> array_places(const CallRecord& call);
// As Python would name it, such as "result[1]" or "x.grad".
std::string place_text(const Json& path, std::span<const std::string> parameters);
std::string index_text(const Shape& index, const Json& part);

}  // namespace tensorsift
