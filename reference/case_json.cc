#include "reference/case_json.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "reference/element_bytes.h"
#include "reference/errors.h"

namespace tensorsift {
namespace {

constexpr int kMaxDepth = 200;
constexpr int kAnyNumber = -1;
// The library quotes the last token, which may be megabytes of elements.
constexpr size_t kLongestCause = 200;

struct NodeLayout {
  std::string_view name;
  int children;
  bool named;
};

// In the order of Node::Kind.
constexpr std::array<NodeLayout, 23> kLayouts = {{
    {"literal", 0, false},
    {"variable", 0, true},
    {"apply", kAnyNumber, true},
    {"tuple", kAnyNumber, false},
    {"list", kAnyNumber, false},
    {"item", 2, false},
    {"slice", 3, false},
    {"attribute", 1, true},
    {"call", kAnyNumber, false},
    {"conditional", 3, false},
    {"not", 1, false},
    {"comprehension", 2, true},
    {"assign", 2, false},
    {"update", 2, true},
    {"evaluate", 1, false},
    {"if", 3, false},
    {"for", 2, true},
    {"try", 2, true},
    {"def", 2, true},
    {"outer", 0, true},
    {"outer", 0, true},
    {"return", 1, false},
    {"block", kAnyNumber, false},
}};

// Less the library's own tag, such as "[json.exception.parse_error.101] ".
UserError damage(const Json::exception& error) {
  const std::string text = error.what();
  return UserError("the case is damaged: " + text.substr(text.find("] ") + 2, kLongestCause));
}

// Names are printed into Python source, so anything but an identifier is refused.
std::string identifier(const Json& json) {
  auto name = json.get<std::string>();
  const bool valid = !name.empty() && !absl::ascii_isdigit(name[0]) &&
                     std::ranges::all_of(name, [](unsigned char c) {
                       return c == '_' || c >= 0x80 || absl::ascii_isalnum(c);
                     });
  if (!valid) throw UserError(json.dump() + " is not a name");
  return name;
}

// The JSON library would cast 0.5 or 1e300.
Shape shape_from_json(const Json& json) {
  require_modelled(std::ranges::all_of(json, &Json::is_number_integer),
                   "a shape holds something other than integers");
  return json.get<Shape>();
}

Value array_from_json(const Json& json, Container container, SharedStorages* shared) {
  const auto dtype_name = json.at("dtype").get<std::string>();
  const auto dtype = dtype_named(dtype_name);
  if (!dtype)
    return {.kind = Value::Kind::kOther, .text = std::string(kArrayOfUnknownDType) + dtype_name};
  const auto& hex = json.at("bytes").get_ref<const std::string&>();
  require_modelled(hex.size() % 2 == 0 && std::ranges::all_of(hex, absl::ascii_isxdigit),
                   "an array's bytes are not hexadecimal");
  Array array =
      from_bytes(absl::HexStringToBytes(hex), *dtype, shape_from_json(json.at("shape")), container);
  require_modelled(!array.is_scalar() || array.rank() == 0, "a scalar has a shape");
  array.requires_grad = json.value("requires_grad", false);
  const auto storage = json.find("storage");
  if (shared != nullptr && storage != json.end() && storage->is_number_integer()) {
    array.join_storage((*shared)[storage->get<int64_t>()]);
  }
  return Value::of(std::move(array));
}

Node node_from_json(const Json& json);

std::vector<Node> nodes_from_json(const Json& json) {
  if (!json.is_array()) throw UserError("a list of nodes is needed");
  std::vector<Node> nodes;
  nodes.reserve(json.size());
  for (const Json& item : json) nodes.push_back(node_from_json(item));
  return nodes;
}

Node node_from_json(const Json& json) {
  const auto& kind = json.at("kind").get_ref<const std::string&>();
  const auto* layout = std::ranges::find(kLayouts, kind, &NodeLayout::name);
  if (layout == kLayouts.end()) throw UserError("unknown node kind '" + kind + "'");
  Node node{static_cast<Node::Kind>(layout - kLayouts.begin())};
  if (layout->named) node.name = identifier(json.at("name"));
  if (json.contains("children")) node.children = nodes_from_json(json["children"]);
  if ((layout->children != kAnyNumber && node.children.size() != layout->children) ||
      (node.kind == Node::Kind::kCall && node.children.empty())) {
    throw UserError("a node of kind '" + kind + "' has the wrong number of children");
  }
  if (node.kind == Node::Kind::kLiteral && json.contains("value")) {
    node.value = value_from_json(json["value"]);
  }
  if (node.kind == Node::Kind::kVariable && json.contains("default"))
    node.value = value_from_json(json["default"]);
  if (node.kind == Node::Kind::kGlobal && json.at("form") == "nonlocal") {
    node.kind = Node::Kind::kNonlocal;
  }
  if (node.kind == Node::Kind::kApply) {
    const auto* form = std::ranges::find(kFormNames, json.at("form").get<std::string>());
    if (form == kFormNames.end()) throw UserError("unknown form " + json["form"].dump());
    node.form = static_cast<Form>(form - kFormNames.begin());
  }
  return node;
}

template <typename Item>
Json list_to_json(const std::vector<Item>& items) {
  Json json = Json::array();
  for (const Item& item : items) json.push_back(to_json(item));
  return json;
}

}  // namespace

Json to_json(const Value& value) {
  if (value.is_none()) return nullptr;
  Json json;
  if (const auto& array = value.array) {
    json["type"] = name_of(array->container);
    json["dtype"] = name_of(array->dtype);
    json["shape"] = array->shape;
    json["bytes"] = absl::BytesToHexString(to_bytes(*array));
    if (array->requires_grad) json["requires_grad"] = true;
    return json;
  }
  json["type"] = value.type_name();
  if (value.collection) json["items"] = list_to_json(value.items());
  if (value.collection && !value.is_sequence()) json["keys"] = value.collection->keys;
  if (value.kind == Value::Kind::kDType) json["dtype"] = name_of(value.dtype);
  if (value.kind >= Value::Kind::kText) json["text"] = value.text;
  return json;
}

Value value_from_json(const Json& json, SharedStorages* shared) {
  using Kind = Value::Kind;
  if (json.is_null()) return {};
  const auto& type = json.at("type").get_ref<const std::string&>();
  for (Container container : {Container::kTensor, Container::kNdarray, Container::kNumpyScalar,
                              Container::kPythonScalar}) {
    if (type == name_of(container)) return array_from_json(json, container, shared);
  }
  for (Kind kind : {Kind::kTuple, Kind::kList, Kind::kDict, Kind::kObject}) {
    if (type != Value{.kind = kind}.type_name()) continue;
    std::vector<Value> items;
    for (const Json& item : json.at("items")) items.push_back(value_from_json(item, shared));
    std::vector<std::string> keys;
    if (kind >= Kind::kDict) {
      for (const Json& key : json.at("keys")) {
        keys.push_back(kind == Kind::kObject ? identifier(key) : key.get<std::string>());
      }
      require_modelled(keys.size() == items.size(), "keys and items differ in number");
    }
    return Value::of(kind, std::move(items), std::move(keys));
  }
  if (type == "ellipsis") return {.kind = Kind::kEllipsis};
  if (type == "dtype") {
    const auto name = json.at("dtype").get<std::string>();
    if (const auto dtype = dtype_named(name)) return Value::of(*dtype);
    return {.kind = Kind::kOther, .text = name};
  }
  return {.kind = type == "str" ? Kind::kText : Kind::kOther, .text = json.value("text", type)};
}

Json to_json(const Node& node) {
  Json json;
  json["kind"] = kLayouts[static_cast<int>(node.kind)].name;
  if (!node.name.empty()) json["name"] = node.name;
  if (!node.children.empty()) json["children"] = list_to_json(node.children);
  if (node.kind == Node::Kind::kLiteral) json["value"] = to_json(node.value);
  if (node.kind == Node::Kind::kVariable && !node.value.is_none())
    json["default"] = to_json(node.value);
  if (node.kind == Node::Kind::kApply) json["form"] = name_of(node.form);
  if (node.kind == Node::Kind::kGlobal) json["form"] = "global";
  if (node.kind == Node::Kind::kNonlocal) json["form"] = "nonlocal";
  return json;
}

Json to_json(const Case& test_case) {
  Json json;
  json["format"] = "tensorsift-case";
  json["version"] = kCaseFormatVersion;
  json["parameters"] = test_case.parameters;
  json["preamble"] = list_to_json(test_case.preamble);
  json["body"] = list_to_json(test_case.body);
  Json& calls = json["calls"] = Json::array();
  for (const Call& call : test_case.calls) calls.push_back(list_to_json(call));
  if (test_case.dynamic) json["dynamic"] = true;
  return json;
}

Case case_from_json(const Json& json) try {
  if (!json.is_object() || json.value("format", "") != "tensorsift-case") {
    throw UserError("not a tensorsift case");
  }
  if (json.at("version") != kCaseFormatVersion) {
    throw UserError("case format version " + json["version"].dump() +
                    " is not known to this tensorsift");
  }
  Case test_case{.preamble = nodes_from_json(json.at("preamble")),
                 .body = nodes_from_json(json.at("body")),
                 .dynamic = json.value("dynamic", false)};
  for (const Json& name : json.at("parameters")) test_case.parameters.push_back(identifier(name));
  for (const Json& call : json.at("calls")) {
    test_case.calls.push_back(nodes_from_json(call));
    if (test_case.calls.back().size() != test_case.parameters.size()) {
      throw UserError("a call does not give one argument per parameter");
    }
  }
  if (test_case.calls.empty()) throw UserError("the case has no calls");
  return test_case;
} catch (const Json::exception& error) {
  throw damage(error);
} catch (const Unmodelled& error) {
  throw UserError(error.what());
}

std::string serialize(const Case& test_case) { return to_json(test_case).dump(); }

Case parse_case(std::string_view text) try {
  return case_from_json(Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
    if (depth > kMaxDepth) throw UserError("nested more than 200 levels deep");
    return true;
  }));
} catch (const Json::exception& error) {
  throw damage(error);
}

}  // namespace tensorsift
