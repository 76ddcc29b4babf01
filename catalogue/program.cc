#include "catalogue/program.h"

#include <algorithm>
#include <set>

#include "catalogue/code.h"

namespace tensorsift {
namespace {

constexpr const char* kGivenType = "given";

bool is_a_model(const Node& definition) {
  return !is_given(definition) && !variables_in(name_bound_by(definition.name)).empty();
}

Case renamed(Case program, const std::map<std::string, std::string>& names) {
  const auto rename = [&names](const std::string& code) {
    return with_variables_renamed(code, names);
  };
  for (std::string& parameter : program.parameters) parameter = rename(parameter);
  for (Node& result : program.body.back().children[0].children) result.name = rename(result.name);
  for (Call& call : program.calls) {
    for (Node& argument : call) argument.name = rename(argument.name);
  }
  return with_code(std::move(program), rename);
}

// From the numbers in `next` on, by first letter.
Case renumbered(Case program, std::map<char, int>& next) {
  std::map<std::string, std::string> names;
  const auto number = [&](const std::string& name) {
    if (!names.contains(name)) names[name] = name[0] + std::to_string(next[name[0]]++);
  };
  std::ranges::for_each(program.parameters, number);
  for (const std::string& name : variables_in(code_of(program))) number(name);
  return renamed(std::move(program), names);
}

void drop_dead_statements(Case& program, bool drops_writes) {
  const std::vector<std::string> results = results_of(program);
  std::set<std::string> needed(results.begin(), results.end());
  const auto is_needed = [&needed](const std::string& name) { return needed.contains(name); };
  std::vector<bool> stays(program.body.size() - 1);
  // A write through a view reaches whatever that is a view of.
  std::map<std::string, std::vector<std::string>> sources;
  for (const Node& statement : statements_of(program)) {
    std::vector<std::string> all;
    for (const std::string& name : variables_in(statement.name)) {
      all.push_back(name);
      if (sources.contains(name)) std::ranges::copy(sources[name], std::back_inserter(all));
    }
    sources[name_bound_by(statement.name)] = all;
  }
  for (size_t i = stays.size(); i-- > 0;) {
    const std::string& code = program.body[i].name;
    const std::vector<std::string> names = variables_in(code);
    const auto reaches_a_needed_one = [&](const std::string& name) {
      return is_needed(name) || std::ranges::any_of(sources[name], is_needed);
    };
    stays[i] =
        is_needed(name_bound_by(code)) ||
        (writes(code) && (!drops_writes || std::ranges::any_of(names, reaches_a_needed_one)));
    if (stays[i]) needed.insert(names.begin(), names.end());
  }
  for (size_t i = stays.size(); i-- > 0;) {
    if (!stays[i]) program.body.erase(program.body.begin() + i);
  }
}

void drop_unmentioned_names(Case& program) {
  std::string code;
  for (const std::string& name : results_of(program)) code += name + "\n";
  for (const Node& statement : statements_of(program)) code += statement.name + "\n";
  for (size_t i = program.preamble.size(); i-- > 0;) {
    if (is_given(program.preamble[i])) continue;
    if (mentions(code, name_bound_by(program.preamble[i].name))) {
      code += program.preamble[i].name + "\n";
    } else {
      program.preamble.erase(program.preamble.begin() + i);
    }
  }
  for (size_t i = program.parameters.size(); i-- > 0;) {
    if (mentions(code, program.parameters[i])) {
      if (!program.calls[0][i].construct) code += program.calls[0][i].name + "\n";
      continue;
    }
    program.parameters.erase(program.parameters.begin() + i);
    for (Call& call : program.calls) call.erase(call.begin() + i);
  }
}

}  // namespace

Node given_code(std::string code, std::string label) {
  Node node = row_statement(std::move(code));
  node.construct = std::make_shared<Construct>(Construct{kGivenType, std::move(label)});
  return node;
}

bool is_given(const Node& node) { return node.construct && node.construct->type == kGivenType; }

Case empty_program(size_t calls) {
  return {.body = {Node::of(Node::Kind::kReturn, {Node{Node::Kind::kTuple}})},
          .calls = std::vector<Call>(calls),
          .is_catalogued = true};
}

void add_statement(Case& program, std::string code) {
  program.body.insert(program.body.end() - 1, row_statement(std::move(code)));
}

std::vector<std::string> results_of(const Case& program) {
  std::vector<std::string> names;
  for (const Node& result : program.body.back().children[0].children) names.push_back(result.name);
  return names;
}

Case with_results(Case program, const std::vector<std::string>& names) {
  std::vector<Node>& results = program.body.back().children[0].children;
  results.clear();
  for (const std::string& name : names) {
    if (std::ranges::count(results, name, &Node::name) == 0)
      results.push_back(Node::variable(name));
  }
  return program;
}

std::string code_of(const Case& program) {
  std::string code;
  for (const Node& definition : program.preamble) {
    if (!is_given(definition)) code += definition.name + "\n";
  }
  for (const Node& statement : statements_of(program)) code += statement.name + "\n";
  return code;
}

Case with_code(Case program, const std::function<std::string(const std::string&)>& edit) {
  for (Node& definition : program.preamble) {
    if (is_a_model(definition)) definition.name = edit(definition.name);
  }
  for (size_t i = 0; i + 1 < program.body.size(); ++i)
    program.body[i].name = edit(program.body[i].name);
  return program;
}

std::string fresh_variable(const Case& program, char letter) {
  int next = 0;
  for (const auto& names : {program.parameters, variables_in(code_of(program))}) {
    for (const std::string& name : names) {
      if (name[0] == letter) next = std::max(next, std::stoi(name.substr(1)) + 1);
    }
  }
  return letter + std::to_string(next);
}

std::string add_argument(Case& program, std::span<const Node> arguments) {
  program.parameters.push_back(fresh_variable(program, 'x'));
  for (size_t call = 0; call < program.calls.size(); ++call)
    program.calls[call].push_back(arguments[call]);
  return program.parameters.back();
}

std::vector<Input> inputs_of(const Case& program) {
  std::vector<Input> inputs;
  for (const Node& argument : program.calls[0]) {
    if (std::optional<Input> input = input_of(argument)) inputs.push_back(*std::move(input));
  }
  return inputs;
}

int64_t largest_input(const Case& program) {
  int64_t largest = 0;
  for (const Input& input : inputs_of(program)) largest = std::max(largest, input.size());
  return largest;
}

Case with_inputs(Case program, const Dialect& dialect, const std::function<void(Input&)>& edit) {
  for (Call& call : program.calls) {
    for (Node& argument : call) {
      std::optional<Input> input = input_of(argument);
      if (!input) continue;
      edit(*input);
      argument = input_node(*input, dialect);
    }
  }
  return program;
}

Case with_sizes_changed(Case program, const Dialect& dialect,
                        const std::function<int64_t(int64_t)>& resize, bool also_in_code) {
  program = with_inputs(std::move(program), dialect, [&resize](Input& input) {
    for (int64_t& extent : input.shape) extent = resize(extent);
    if (input.dtype == DType::kInt64 && input.values != Input::Values::kReal &&
        (input.low >= 0 || input.selects)) {
      const int64_t end = resize(static_cast<int64_t>(input.high) + 1);
      input.high = std::max<int64_t>(end - 1, 0);
      input.low = std::clamp(input.low, -input.high - 1, input.high);
    }
  });
  if (!also_in_code) return program;
  return with_code(std::move(program),
                   [&resize](const std::string& code) { return with_integers(code, resize); });
}

Case tidied(Case program, bool drops_writes) {
  drop_dead_statements(program, drops_writes);
  drop_unmentioned_names(program);
  std::map<char, int> next;
  return renumbered(std::move(program), next);
}

Case joined(std::span<const Case> programs) {
  Case whole = empty_program(programs[0].calls.size());
  whole.dynamic = programs[0].dynamic;
  whole.options = programs[0].options;
  std::vector<std::string> results;
  std::map<char, int> next;
  for (const Case& program : programs) {
    const Case part = renumbered(program, next);
    for (const Node& definition : part.preamble) {
      if (std::ranges::count(whole.preamble, definition.name, &Node::name) == 0)
        whole.preamble.push_back(definition);
    }
    for (const Node& statement : statements_of(part)) add_statement(whole, statement.name);
    std::ranges::copy(part.parameters, std::back_inserter(whole.parameters));
    for (size_t call = 0; call < whole.calls.size(); ++call)
      std::ranges::copy(part.calls[call], std::back_inserter(whole.calls[call]));
    std::ranges::copy(results_of(part), std::back_inserter(results));
  }
  return with_results(std::move(whole), results);
}

}  // namespace tensorsift
