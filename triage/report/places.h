// The place in a call's results that a violated fact is about.
#pragma once

#include "targets/target.h"

namespace tensorsift {

// Null if nothing is there. docs/protocol.md describes the path of a fact.
const Value* value_at(const CallRecord& call, const Json& path);
// As in "result[0]", "x" or "x.grad".
std::string place_text(const Json& path, std::span<const std::string> parameters);
// As in "[2, 0].real".
std::string index_text(const Shape& index, const Json& part);

}  // namespace tensorsift
