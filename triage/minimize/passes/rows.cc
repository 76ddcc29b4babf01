// Passes for programs from a catalogue. Compiling is the cost, so each gathers its candidates, and
// one pack says which of them are worth a compilation of their own.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <algorithm>

#include "catalogue/code.h"
#include "catalogue/program.h"
#include "triage/identity/calls.h"
#include "triage/minimize/passes/passes.h"

namespace tensorsift {
namespace {

using RowEdit = std::function<Case(const Case&)>;

bool attempt_first(Minimizer& minimizer, std::span<const Case> candidates) {
  return std::ranges::any_of(minimizer.promising(candidates),
                             [&](size_t i) { return minimizer.attempt(candidates[i]); });
}

// Those that each keep the failure mostly keep it together.
bool attempt_edits(Minimizer& minimizer, std::span<const RowEdit> edits) {
  std::vector<Case> candidates;
  for (const RowEdit& edit : edits) candidates.push_back(tidied(edit(minimizer.best())));
  const std::vector<size_t> promising = minimizer.promising(candidates);
  Case together = minimizer.best();
  for (const size_t i : promising) together = edits[i](together);
  if (promising.size() > 1 && minimizer.attempt(tidied(together))) return true;
  bool has_gained = false;
  for (const size_t i : promising)
    has_gained |= minimizer.attempt(tidied(edits[i](minimizer.best())));
  return has_gained;
}

// New arguments in the place of a program's variables, with the shapes and ranges that these have.
class StandIns {
 public:
  StandIns(const Case& program, const Oracle& oracle) : dialect_(oracle.dialect()) {
    // Where the program raises, the variables before that statement are still of use.
    for (Case head = program; head.body.size() > 1; head.body.erase(head.body.end() - 2)) {
      names_.clear();
      for (const Node& statement : statements_of(head)) {
        if (std::string name = name_bound_by(statement.name); !name.empty()) names_.push_back(name);
      }
      const std::optional<Evaluation> seen = oracle.expect(with_results(head, names_));
      if (seen && !seen->calls.empty() && std::ranges::all_of(seen->calls, has_results)) {
        calls_ = seen->calls;
        return;
      }
    }
    names_.clear();
  }

  // Each use of the variable, or of its items, becomes one of a new argument.
  Case cut(Case program, const std::string& variable) const {
    const size_t position = std::ranges::find(names_, variable) - names_.begin();
    if (position == names_.size()) return program;
    const Value& first = calls_[0].result.items()[position];
    std::erase_if(program.body,
                  [&](const Node& statement) { return name_bound_by(statement.name) == variable; });
    for (size_t item = 0; item < (first.is_sequence() ? first.items().size() : 1); ++item) {
      const std::vector<Node> arguments = arguments_for(position, item);
      if (arguments.empty()) continue;
      const std::string parameter = add_argument(program, arguments);
      program = with_code(std::move(program), [&](const std::string& code) {
        return first.is_sequence()
                   ? absl::StrReplaceAll(code,
                                         {{absl::StrCat(variable, "[", item, "]"), parameter}})
                   : with_variables_renamed(code, {{variable, parameter}});
      });
    }
    std::vector<std::string> results = results_of(program);
    std::erase(results, variable);
    return with_results(std::move(program), results);
  }

  // The same, but what uses it is still fused with some computation.
  Case made_plain(Case program, size_t statement) const {
    const std::string variable = name_bound_by(program.body[statement].name);
    const size_t position = std::ranges::find(names_, variable) - names_.begin();
    if (position == names_.size() || !calls_[0].result.items()[position].is_tensor())
      return program;
    const std::string parameter = add_argument(program, arguments_for(position, 0));
    program.body[statement].name = plain_computation(variable, parameter);
    return program;
  }

 private:
  static bool has_results(const CallRecord& call) { return call.result.is_sequence(); }

  std::vector<Node> arguments_for(size_t position, size_t item) const {
    std::vector<Node> arguments;
    for (const CallRecord& call : calls_) {
      const Value* value = &call.result.items()[position];
      if (value->is_sequence() && item < value->items().size()) value = &value->items()[item];
      if (!value->is_tensor()) return {};
      Input input = input_like(*value->array);
      input.seed = static_cast<int>(position + item);
      arguments.push_back(input_node(input, dialect_));
    }
    return arguments;
  }

  const Dialect& dialect_;
  std::vector<std::string> names_;
  std::vector<CallRecord> calls_;
};

std::vector<std::string> operands_of(const Node& statement) {
  std::vector<std::string> names = variables_in(statement.name);
  std::erase_if(names, [own = name_bound_by(statement.name)](const std::string& name) {
    return name == own || name[0] == 'm';
  });
  return names;
}

// It returns what that statement was given.
Case without_statement(Case program, size_t position) {
  std::vector<std::string> results = results_of(program);
  const Node statement = program.body[position];
  if (std::erase(results, name_bound_by(statement.name)) > 0) {
    std::ranges::copy_if(operands_of(statement), std::back_inserter(results),
                         [](const std::string& name) { return name[0] == 'v'; });
  }
  program.body.erase(program.body.begin() + position);
  return with_results(std::move(program), results);
}

std::vector<RowEdit> trait_removals(const Minimizer& minimizer, bool are_settings) {
  std::vector<RowEdit> edits;
  for (const std::string& text : call_traits(minimizer.best(), {})) {
    const Condition trait = Condition::parse(text);
    const bool is_a_setting =
        trait.property == kOptionProperty || text == kDynamicShapes || text == kCallsProperty;
    if (is_a_setting != are_settings || trait.property == kCallProperty ||
        trait.property == kSizeProperty)
      continue;
    edits.emplace_back([trait, &dialect = minimizer.dialect()](const Case& program) {
      const std::vector<Case> variants = without_call_trait(program, trait, dialect);
      return variants.empty() ? program : variants[0];
    });
  }
  return edits;
}

bool attempt_all(Minimizer& minimizer, std::span<const RowEdit> edits) {
  Case plainest = minimizer.best();
  for (const RowEdit& edit : edits) plainest = edit(plainest);
  return minimizer.attempt(tidied(plainest));
}

// For edits whose results cannot share a pack.
void attempt_by_halves(Minimizer& minimizer, std::span<const RowEdit> edits) {
  if (attempt_all(minimizer, edits) || edits.size() < 2) return;
  attempt_by_halves(minimizer, edits.first(edits.size() / 2));
  attempt_by_halves(minimizer, edits.subspan(edits.size() / 2));
}

}  // namespace

void keep_wrong_result(Minimizer& minimizer) {
  const nlohmann::json path = minimizer.divergence().details.value("path", nlohmann::json::array());
  std::vector<std::string> results = results_of(minimizer.best());
  if (path.size() > 1 && path[0] == "result" && path[1] < results.size() &&
      minimizer.attempt(tidied(with_results(minimizer.best(), {results[path[1]]}), true)))
    return;
  while ((results = results_of(minimizer.best())).size() > 2) {
    const auto middle = results.begin() + results.size() / 2;
    const std::array halves = {
        tidied(with_results(minimizer.best(), {results.begin(), middle}), true),
        tidied(with_results(minimizer.best(), {middle, results.end()}), true)};
    if (!attempt_first(minimizer, halves)) break;
  }
}

void drop_settings(Minimizer& minimizer) {
  attempt_by_halves(minimizer, trait_removals(minimizer, true));
}

void isolate_row_statement(Minimizer& minimizer) {
  const Case program = minimizer.best();
  if (statements_of(program).size() < 2) return;
  const StandIns stand_ins(program, minimizer.oracle());
  std::vector<Case> candidates;
  for (const Node& statement : statements_of(program)) {
    const std::string variable = name_bound_by(statement.name);
    Case alone = program;
    std::erase_if(alone.body, [&](const Node& other) {
      return other.is_opaque() && other.name != statement.name;
    });
    for (const std::string& operand : operands_of(statement))
      alone = stand_ins.cut(std::move(alone), operand);
    const std::vector<std::string> results =
        variable.empty() ? operands_of(alone.body[0]) : std::vector{variable};
    candidates.push_back(tidied(with_results(std::move(alone), results)));
  }
  attempt_first(minimizer, candidates);
}

void cut_row_statements(Minimizer& minimizer) {
  while (statements_of(minimizer.best()).size() > 1) {
    const Case program = minimizer.best();
    const StandIns stand_ins(program, minimizer.oracle());
    std::vector<Case> candidates;
    for (size_t i = 0; i < statements_of(program).size(); ++i) {
      const std::string variable = name_bound_by(program.body[i].name);
      const bool is_used =
          std::ranges::any_of(statements_of(program).subspan(i + 1),
                              [&](const Node& later) { return mentions(later.name, variable); });
      candidates.push_back(
          tidied(is_used ? stand_ins.cut(program, variable) : without_statement(program, i)));
    }
    std::erase_if(candidates, [](const Case& other) { return results_of(other).empty(); });
    std::ranges::sort(candidates, {}, [](const Case& other) { return other.body.size(); });
    if (!attempt_first(minimizer, candidates)) break;
  }
}

void plain_row_statements(Minimizer& minimizer) {
  const Case program = minimizer.best();
  if (statements_of(program).size() < 2) return;
  const StandIns stand_ins(program, minimizer.oracle());
  const std::vector<std::string> results = results_of(program);
  std::vector<Case> candidates;
  for (size_t i = 0; i < statements_of(program).size(); ++i) {
    const std::string variable = name_bound_by(program.body[i].name);
    for (const std::string& operand : operands_of(program.body[i])) {
      if (operand[0] != 'v' || variable.empty()) continue;
      Case consumer = program;
      consumer.body[i].name = plain_computation(variable, operand);
      candidates.push_back(tidied(consumer));
    }
    candidates.push_back(tidied(stand_ins.made_plain(program, i)));
    if (std::vector<std::string> fewer = results;
        fewer.size() > 1 && std::erase(fewer, variable) > 0)
      candidates.push_back(tidied(with_results(program, fewer)));
  }
  if (attempt_first(minimizer, candidates)) plain_row_statements(minimizer);
}

void drop_row_layers(Minimizer& minimizer) {
  std::vector<Case> candidates;
  for (size_t i = 0; i < minimizer.best().preamble.size(); ++i) {
    if (is_given(minimizer.best().preamble[i])) continue;
    for (std::string& model : with_a_layer_dropped(minimizer.best().preamble[i].name)) {
      Case shorter = minimizer.best();
      shorter.preamble[i].name = std::move(model);
      candidates.push_back(tidied(std::move(shorter)));
    }
  }
  if (attempt_first(minimizer, candidates)) drop_row_layers(minimizer);
}

void drop_row_traits(Minimizer& minimizer) {
  std::vector<RowEdit> edits = trait_removals(minimizer, false);
  for (const std::string& call : bare_method_calls_in(code_of(minimizer.best()))) {
    edits.emplace_back([call, &minimizer](const Case& program) {
      const Case shorter = with_code(program, [&call](const std::string& code) {
        return code.starts_with('m') ? code : absl::StrReplaceAll(code, {{call, ""}});
      });
      return minimizer.could_fail(shorter) ? shorter : program;
    });
  }
  if (!attempt_all(minimizer, edits) && edits.size() > 1) attempt_edits(minimizer, edits);
}

void shrink_inputs(Minimizer& minimizer) {
  const auto resizing = [&minimizer](const std::function<int64_t(int64_t)>& resize) -> RowEdit {
    return [&minimizer, resize](const Case& program) {
      const auto runs = [&](const Case& other) { return minimizer.could_fail(other); };
      const Case in_inputs = with_sizes_changed(program, minimizer.dialect(), resize, false);
      return runs(in_inputs) ? in_inputs
                             : with_sizes_changed(program, minimizer.dialect(), resize, true);
    };
  };
  const auto extents = [&minimizer] {
    std::set<int64_t> all;
    for (const Input& input : inputs_of(minimizer.best()))
      all.insert(input.shape.begin(), input.shape.end());
    return all;
  };
  std::vector<Case> candidates;
  for (const int64_t longest : {2, 3, 5, 17}) {
    const RowEdit edit = resizing([longest, all = extents()](int64_t n) {
      return all.contains(n) ? std::min(n, longest) : n;
    });
    candidates.push_back(edit(minimizer.best()));
  }
  attempt_first(minimizer, candidates);
  std::vector<RowEdit> edits;
  for (const int64_t size : extents()) {
    // The width of a projection, say, is some multiple of that of its model.
    const auto with_multiples = [size](int64_t n) {
      return n > 0 && n % size == 0 ? n / size * 2 : n;
    };
    if (size <= 3) continue;
    const RowEdit alone = resizing([size](int64_t n) { return n == size ? 2 : n; });
    edits.push_back(minimizer.could_fail(alone(minimizer.best())) ? alone
                                                                  : resizing(with_multiples));
  }
  attempt_edits(minimizer, edits);
}

}  // namespace tensorsift
