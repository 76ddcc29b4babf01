#include "triage/identity/structure.h"

#include <map>

#include "reference/language/element_bytes.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

// Null where the arguments are alike.
const char* difference(const Value& before, const Value& after) {
  if (before.collection && after.collection) {
    if (before.items().size() != after.items().size()) return "new length";
    for (size_t i = 0; i < before.items().size(); ++i) {
      if (const char* found = difference(before.items()[i], after.items()[i])) return found;
    }
  }
  if (!before.array || !after.array) return before.kind == after.kind ? nullptr : "new type";
  if (before.array->container != after.array->container) return "new type";
  if (before.array->dtype != after.array->dtype)
    return before.is_scalar() ? "new type" : "new dtype";
  if (before.array->shape != after.array->shape) return "new shape";
  if (before.array->requires_grad != after.array->requires_grad) return "new gradient flag";
  return before.is_scalar() && to_bytes(*before.array) != to_bytes(*after.array) ? "new scalar"
                                                                                 : nullptr;
}

const char* difference(const Node& before, const Node& after) {
  if (before.kind != after.kind) return "new layout";
  return before.children.empty() ? difference(before.value, after.value)
                                 : difference(before.children[0], after.children[0]);
}

}  // namespace

std::set<std::string> structure_of(const Case& test_case, const Evaluation& evaluation) {
  static const std::map<Kind, std::string> constructs = {
      {Kind::kIf, "if"},         {Kind::kConditional, "if"},
      {Kind::kFor, "for"},       {Kind::kComprehension, "for"},
      {Kind::kTry, "try"},       {Kind::kDef, "def"},
      {Kind::kGlobal, "global"}, {Kind::kNonlocal, "nonlocal"}};
  std::set<std::string> structure;
  if (evaluation.used.has(Feature::kTensorValues)) structure.insert("tensor data");
  walk_code(test_case, [&structure](const Node& node) {
    if (node.kind == Kind::kAttribute && (node.name == "append" || node.name == "pop"))
      structure.insert("list");
    if (constructs.contains(node.kind)) structure.insert(constructs.at(node.kind));
  });
  for (size_t call = 0; call < test_case.calls.size(); ++call) {
    if (call > 0) structure.insert("later call");
    for (size_t i = 0; i < test_case.parameters.size(); ++i) {
      const Node& argument = test_case.calls[call][i];
      if (argument.value.collection) structure.insert(argument.value.type_name());
      if (const char* found =
              call > 0 ? difference(test_case.calls[call - 1][i], argument) : nullptr)
        structure.insert(found);
    }
  }
  return structure;
}

}  // namespace tensorsift
