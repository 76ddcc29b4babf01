#include "reference/language/case_json.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>

#include "base/user_error.h"
#include "reference/language/element_bytes.h"
#include "reference/language/errors.h"

namespace tensorsift {
namespace {

constexpr std::string_view kFormatName = "tensorsift-case";
constexpr int kMaxDepth = 200;
constexpr int kAnyNumber = -1;
// The library quotes the last token, which may be megabytes of elements.
constexpr size_t kLongestCause = 200;

constexpr std::array<std::string_view, 3> kRoleNames = {"plain", "edge", "operation"};

struct NodeLayout {
  std::string_view name;
  int children;
  bool named;
};

// In the order of Node::Kind.
constexpr std::array<NodeLayout, 25> kLayouts = {{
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
    {"opaque", kAnyNumber, false},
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
    {"opaque_statement", kAnyNumber, false},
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
  if (const auto construct = json.find("construct"); construct != json.end()) {
    const auto [type, label, role_name] = construct->get<std::array<std::string, 3>>();
    const auto* role = std::ranges::find(kRoleNames, role_name);
    if (role == kRoleNames.end()) throw UserError("unknown role '" + role_name + "'");
    node.construct = std::make_shared<Construct>(
        Construct{type, label, static_cast<Construct::Role>(role - kRoleNames.begin()),
                  json.value("any_type", false)});
  }
  if (node.is_opaque()) {
    node.name =
        absl::StrJoin(json.at("parts").get<std::vector<std::string>>(), std::string{Node::kHole});
    if ((node.name.empty() && !node.construct) ||
        std::ranges::count(node.name, Node::kHole) != node.children.size())
      throw UserError("an opaque node needs one part more than it has children");
  }
  if (node.kind == Node::Kind::kApply || node.kind == Node::Kind::kOpaque) {
    const auto* form = std::ranges::find(kFormNames, json.at("form").get<std::string>());
    if (form == kFormNames.end()) throw UserError("unknown form " + json["form"].dump());
    node.form = static_cast<Form>(form - kFormNames.begin());
  }
  return node;
}

bool is_made_of_constructs(const Node& node) {
  return node.construct &&
         (node.kind == Node::Kind::kOpaque || node.kind == Node::Kind::kVariable) &&
         std::ranges::all_of(node.children, is_made_of_constructs);
}

bool is_an_observation(const Node& statement) {
  return statement.assigned_name() != nullptr && is_made_of_constructs(statement.children[1]);
}

bool is_a_line_of_statements(std::span<const Node> body) {
  using enum Node::Kind;
  const auto all_are = [](std::span<const Node> nodes, Node::Kind kind) {
    return std::ranges::count(nodes, kind, &Node::kind) == std::ssize(nodes);
  };
  return !body.empty() && all_are(body.first(body.size() - 1), kOpaqueStatement) &&
         body.back().kind == kReturn && body.back().children[0].kind == kTuple &&
         all_are(body.back().children[0].children, kVariable);
}

// A job writes every case that it runs, and a tree of Json would take a sixth of its time. The
// keys are in the library's order, so that a case has one text whoever wrote it.
class Writer {
 public:
  template <typename Item>
  static std::string text_of(const Item& item) {
    Writer writer;
    writer.write(item);
    return std::move(writer.text_);
  }

 private:
  void write(int64_t number) { absl::StrAppend(&text_, number); }
  void write(bool flag) { text_.append(flag ? "true" : "false"); }

  void write(std::string_view word) {
    if (std::ranges::all_of(word, [](char c) { return absl::ascii_isalnum(c) || c == '_'; })) {
      text_.append(1, '"').append(word).append(1, '"');
    } else {
      text_.append(Json(word).dump());
    }
  }

  template <typename Range>
    requires std::ranges::range<Range> && (!std::convertible_to<Range, std::string_view>)
  void write(const Range& items) {
    text_.push_back('[');
    for (const auto& item : items) {
      if (text_.back() != '[') text_.push_back(',');
      write(item);
    }
    text_.push_back(']');
  }

  template <typename Item>
  void field(std::string_view key, const Item& item) {
    text_.append(text_.back() == '{' ? "\"" : ",\"").append(key).append("\":");
    write(item);
  }

  void write(const Value& value) {
    if (value.is_none()) {
      text_.append("null");
      return;
    }
    text_.push_back('{');
    if (const auto& array = value.array) {
      field("bytes", absl::BytesToHexString(to_bytes(*array)));
      field("dtype", name_of(array->dtype));
      if (array->requires_grad) field("requires_grad", true);
      field("shape", array->shape);
      field("type", name_of(array->container));
    } else {
      if (value.kind == Value::Kind::kDType) field("dtype", name_of(value.dtype));
      if (value.collection) field("items", value.items());
      if (value.collection && !value.is_sequence()) field("keys", value.collection->keys);
      if (value.kind >= Value::Kind::kText) field("text", value.text);
      field("type", value.type_name());
    }
    text_.push_back('}');
  }

  void write(const Node& node) {
    using enum Node::Kind;
    text_.push_back('{');
    if (node.construct && node.construct->takes_any_type) field("any_type", true);
    if (!node.children.empty()) field("children", node.children);
    if (const auto& construct = node.construct) {
      field("construct",
            std::array<std::string_view, 3>{construct->type, construct->label,
                                            kRoleNames[static_cast<int>(construct->role)]});
    }
    if (node.kind == kVariable && !node.value.is_none()) field("default", node.value);
    if (node.kind == kApply || node.kind == kOpaque) field("form", name_of(node.form));
    if (node.kind == kGlobal || node.kind == kNonlocal)
      field("form", std::string_view(node.kind == kGlobal ? "global" : "nonlocal"));
    field("kind", kLayouts[static_cast<int>(node.kind)].name);
    if (node.is_opaque()) {
      field("parts", std::vector<std::string>(absl::StrSplit(node.name, Node::kHole)));
    } else if (!node.name.empty()) {
      field("name", node.name);
    }
    if (node.kind == kLiteral) field("value", node.value);
    text_.push_back('}');
  }

  void write(const Case& test_case) {
    text_.push_back('{');
    field("body", test_case.body);
    field("calls", test_case.calls);
    if (test_case.dynamic) field("dynamic", true);
    field("format", kFormatName);
    if (!test_case.options.empty()) text_.append(",\"options\":" + Json(test_case.options).dump());
    field("parameters", test_case.parameters);
    field("preamble", test_case.preamble);
    field("version", int64_t{test_case.is_catalogued ? kCataloguedCaseFormatVersion
                             : test_case.is_python() ? kPythonCaseFormatVersion
                                                     : kCaseFormatVersion});
    text_.push_back('}');
  }

  std::string text_;
};

}  // namespace

Json to_json(const Value& value) { return Json::parse(Writer::text_of(value)); }
Json to_json(const Node& node) { return Json::parse(Writer::text_of(node)); }
Json to_json(const Case& test_case) { return Json::parse(serialize(test_case)); }
std::string serialize(const Case& test_case) { return Writer::text_of(test_case); }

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

Case case_from_json(const Json& json, OpaqueNodes opaque) try {
  if (!json.is_object() || json.value("format", "") != kFormatName) {
    throw UserError("not a tensorsift case");
  }
  const bool is_python = json.at("version") == kPythonCaseFormatVersion;
  const bool is_catalogued = json["version"] == kCataloguedCaseFormatVersion;
  if (!is_python && !is_catalogued && json["version"] != kCaseFormatVersion) {
    throw UserError("case format version " + json["version"].dump() +
                    " is not known to this tensorsift");
  }
  Case test_case{.preamble = nodes_from_json(json.at("preamble")),
                 .body = nodes_from_json(json.at("body")),
                 .dynamic = json.value("dynamic", false),
                 .is_catalogued = is_catalogued};
  if (is_catalogued) {
    test_case.options = json.value("options", test_case.options);
    if (!is_a_line_of_statements(test_case.body))
      throw UserError(
          "a case of version 3 has opaque statements, and returns a tuple of variables");
  }
  for (const Json& name : json.at("parameters")) test_case.parameters.push_back(identifier(name));
  for (const Json& call : json.at("calls")) {
    test_case.calls.push_back(nodes_from_json(call));
    if (test_case.calls.back().size() != test_case.parameters.size()) {
      throw UserError("a call does not give one argument per parameter");
    }
  }
  if (test_case.calls.empty()) throw UserError("the case has no calls");
  if (is_python != test_case.is_python() ||
      (is_python && !std::ranges::all_of(test_case.body, is_an_observation)))
    throw UserError("a case has version 2 if, and only if, its statements are constructs");
  if (is_python && test_case.parameters.size() != 1)
    throw UserError("a case of version 2 has one parameter");
  if (!test_case.is_measured() && opaque == OpaqueNodes::kRefused && test_case.has_opaque_nodes())
    throw UserError("a stored case may not hold opaque nodes");
  return test_case;
} catch (const Json::exception& error) {
  throw damage(error);
} catch (const Unmodelled& error) {
  throw UserError(error.what());
}

Case parse_case(std::string_view text) try {
  return case_from_json(Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
    if (depth > kMaxDepth) throw UserError("nested more than 200 levels deep");
    return true;
  }));
} catch (const Json::exception& error) {
  throw damage(error);
}

}  // namespace tensorsift
