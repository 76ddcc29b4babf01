// The stored form of cases and values. triage/store/README.md describes it.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "reference/language/case.h"

namespace tensorsift {

using Json = nlohmann::json;

inline constexpr int kCaseFormatVersion = 1;
// Of a case that is made from the Python grammar.
inline constexpr int kPythonCaseFormatVersion = 2;
// And from a catalogue.
inline constexpr int kCataloguedCaseFormatVersion = 3;

// Values read with one map share a storage where the JSON says that they share memory.
using SharedStorages = std::map<int64_t, std::shared_ptr<Storage>>;

Json to_json(const Value& value);
Json to_json(const Node& node);
Json to_json(const Case& test_case);
Value value_from_json(const Json& json, SharedStorages* shared = nullptr);
// An opaque node is Python source, which a snippet file may bring in but a case of version 1 may
// not.
enum class OpaqueNodes : bool { kRefused, kAllowed };
// Throws UserError, with the cause, unless `json` is a well-formed case.
Case case_from_json(const Json& json, OpaqueNodes opaque = OpaqueNodes::kRefused);

std::string serialize(const Case& test_case);
Case parse_case(std::string_view text);

}  // namespace tensorsift
