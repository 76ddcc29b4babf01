#include "reference/judge/places.h"

#include <absl/strings/str_join.h>

namespace tensorsift {

const Value* value_at(const CallRecord& call, const Json& path) {
  if (path.empty()) return nullptr;
  const auto item = [](const std::vector<Value>& items, const Json& step) {
    return step.is_number_integer() && step.get<size_t>() < items.size()
               ? &items[step.get<size_t>()]
               : nullptr;
  };
  if (path[0] == "gradients" && path.size() > 1 && path[1].is_string()) {
    const bool has_parameters = call.gradients.size() > call.arguments.size();
    return has_parameters && call.gradients.back().collection
               ? call.gradients.back().collection->find(path[1].get<std::string>())
               : nullptr;
  }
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

std::vector<Json> array_places(const CallRecord& call) {
  std::vector<Json> places;
  const std::function<void(const Value&, const Json&)> visit = [&](const Value& value,
                                                                   const Json& path) {
    if (value.array) places.push_back(path);
    for (size_t i = 0; value.collection && i < value.items().size(); ++i) {
      Json inner = path;
      inner.push_back(value.is_sequence() ? Json(i) : Json(value.collection->keys[i]));
      visit(value.items()[i], inner);
    }
  };
  visit(call.result, Json::array({"result"}));
  visit(Value::tuple(call.arguments), Json::array({"arguments"}));
  visit(call.globals, Json::array({"globals"}));
  for (size_t i = 0; i < call.gradients.size(); ++i)
    visit(call.gradients[i],
          i < call.arguments.size() ? Json::array({"gradients", i}) : Json::array({"gradients"}));
  return places;
}

std::string place_text(const Json& path, std::span<const std::string> parameters) {
  if (path.empty()) return "";
  std::string text = path[0];
  size_t next = 1;
  if (path.size() > 1 && text != "result" && path[1].is_string()) {
    text = path[next++].get<std::string>() + (text == "gradients" ? ".grad" : "");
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
