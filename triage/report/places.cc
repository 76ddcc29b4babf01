#include "triage/report/places.h"

#include <absl/strings/str_join.h>

namespace tensorsift {

const Value* value_at(const CallRecord& call, const Json& path) {
  if (path.empty()) return nullptr;
  const auto item = [](const std::vector<Value>& items, const Json& step) {
    return step.is_number_integer() && step.get<size_t>() < items.size()
               ? &items[step.get<size_t>()]
               : nullptr;
  };
  const bool is_per_argument = path[0] == "arguments" || path[0] == "gradients";
  if (is_per_argument && path.size() < 2) return nullptr;
  const Value* value = path[0] == "arguments"   ? item(call.arguments, path[1])
                       : path[0] == "gradients" ? item(call.gradients, path[1])
                       : path[0] == "globals"   ? &call.globals
                                                : &call.result;
  for (size_t i = is_per_argument ? 2 : 1; i < path.size(); ++i) {
    if (value == nullptr || !value->collection) return nullptr;
    value = path[i].is_string() ? value->collection->find(path[i].get<std::string>())
                                : item(value->items(), path[i]);
  }
  return value;
}

std::string place_text(const Json& path, std::span<const std::string> parameters) {
  if (path.empty()) return "";
  std::string text = path[0];
  size_t next = 1;
  if (path.size() > 1 && text == "globals") {
    text = path[next++].get<std::string>();
  } else if (path.size() > 1 && text != "result" && path[1].get<size_t>() < parameters.size()) {
    text = parameters[path[next++].get<size_t>()] + (text == "gradients" ? ".grad" : "");
  }
  for (; next < path.size(); ++next) text += "[" + path[next].dump() + "]";
  return text;
}

std::string index_text(const Shape& index, const Json& part) {
  return (index.empty() ? "" : "[" + absl::StrJoin(index, ", ") + "]") +
         (part.is_string() ? "." + part.get<std::string>() : "");
}

}  // namespace tensorsift
