#include "targets/lifting.h"

#include "base/user_error.h"
#include "reference/language/case_json.h"

namespace tensorsift {
namespace {

Json spellings_of(const Dialect& dialect) {
  Json spellings = Json::array();
  const auto add = [&spellings](const Operator& row, const std::vector<std::string>& templates,
                                Form form) {
    Json parameters = Json::array();
    for (const Parameter& parameter : row.parameters) {
      parameters.push_back({{"name", parameter.name}});
      if (parameter.default_value)
        parameters.back()["default"] = to_json(Node::literal(*parameter.default_value));
    }
    for (const std::string& text : templates) {
      spellings.push_back({{"operator", row.name},
                           {"form", name_of(form)},
                           {"template", text},
                           {"parameters", parameters}});
    }
  };
  for (const auto& [row, support] : dialect.operators) {
    for (size_t form = 0; form < kFormNames.size(); ++form)
      add(*row, support.spellings[form], static_cast<Form>(form));
  }
  for (const auto& [row, support] : builtin_dialect("numpy").operators) {
    add(*row, support.spellings[static_cast<int>(Form::kFunction)], Form::kNumpy);
  }
  return spellings;
}

// What a file does before any of its functions is called is no finding about the framework.
void require_import(Target& target, const std::string& source) try {
  // Lifting executes the module, and gives up at once on such an `f`.
  target.request(
      {{"op", "lift"}, {"source", source + "\nf = lambda: None\n"}, {"spellings", Json::array()}},
      target.settings().timeout_seconds);
} catch (const WorkerLost& loss) {
  throw UserError("importing the snippet ends its worker" + loss.explanation());
}

std::optional<OpaqueCase> opaque_case(Target& target, Json message, const Source& source) try {
  message["source"] = source.text;
  const Json reply = target.request(message, target.settings().timeout_seconds);
  if (!reply.contains("case")) return std::nullopt;
  Case test_case = case_from_json(reply["case"], OpaqueNodes::kAllowed);
  test_case.dynamic = source.dynamic;
  // Printing adds these.
  std::erase_if(test_case.preamble, [&target](const Node& statement) {
    return statement.name == "import numpy as np" ||
           std::ranges::count(target.dialect().imports, statement.name) > 0;
  });
  return OpaqueCase{std::move(test_case), reply.at("settings")};
} catch (const WorkerLost&) {
  return std::nullopt;
}

}  // namespace

std::optional<Case> lift(Target& target, const std::string& source) try {
  if (target.reimplements()) return std::nullopt;
  Json dtypes = Json::object();
  for (DType dtype : kAllDTypes) dtypes[target.dialect().spell(dtype)] = name_of(dtype);
  const Json reply = target.request({{"op", "lift"},
                                     {"source", source},
                                     {"spellings", spellings_of(target.dialect())},
                                     {"dtypes", dtypes}},
                                    target.settings().timeout_seconds);
  if (!reply.contains("case")) return std::nullopt;
  Case lifted = case_from_json(reply["case"]);
  return try_evaluate(lifted, target.dialect()) ? std::optional(std::move(lifted)) : std::nullopt;
} catch (const WorkerLost&) {
  require_import(target, source);
  return std::nullopt;  // Running it will show what `inputs()` does.
}

std::optional<OpaqueCase> lift_opaque(Target& target, const Source& source) {
  return opaque_case(target, {{"op", "lift_opaque"}}, source);
}

std::optional<OpaqueCase> trace(Target& target, const Source& source, int call) {
  return opaque_case(target, {{"op", "trace"}, {"call", call}}, source);
}

}  // namespace tensorsift
