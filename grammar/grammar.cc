#include "grammar/grammar.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>

#include "base/user_error.h"
#include "grammar/grammar_files.h"
#include "grammar/observations.h"
#include "reference/language/case_json.h"

namespace tensorsift {
namespace {

// Any two can be broadcast, and they hold whole numbers, so that sums are exact.
constexpr std::array kTensorData = {"[1.0, 2.0, 3.0]", "[2.0, 0.0, -1.0]", "[4.0, 1.0, 1.0]"};

std::string substituted(const std::string& type, char variable, const std::string& element) {
  const std::string name(1, variable);
  if (type == name) return element;
  return absl::StrReplaceAll(
      type, {{"[" + name + "]", "[" + element + "]"}, {"<" + name + ">", "<" + element + ">"}});
}

std::string key_of(const Construct& construct, const std::string& text) {
  return construct.label + "\n" + text;
}

Rules rules_of(const Dialect& dialect) {
  Rules rules;
  for (const GrammarFile& file : kGrammarFiles) {
    if (file.path.starts_with("constructs/")) rules.read(file.text);
  }
  for (const char* data : kTensorData) {
    rules.read("tensor = " + absl::StrReplaceAll(
                                 dialect.literals.at("tensor"),
                                 {{"{data}", data}, {"{dtype}", dialect.spell(DType::kFloat32)}}));
  }
  if (dialect.grammar.empty()) return rules;
  const auto* own = std::ranges::find(kGrammarFiles, "frameworks/" + dialect.grammar + ".grammar",
                                      &GrammarFile::path);
  if (own == std::end(kGrammarFiles))
    throw UserError("there is no grammar '" + dialect.grammar + "'");
  rules.read(own->text, true);
  return rules;
}

}  // namespace

std::string Production::type() const {
  const std::string& own = form->construct.type;
  const bool passes_on = form->variable == 'X' && own != kDigestType;
  return passes_on ? element : substituted(own, form->variable, element);
}

std::string Production::hole_type(size_t hole) const {
  return substituted(form->holes[hole].type, form->variable, element);
}

Node Production::with(std::vector<Node> operands) const {
  Node node{Node::Kind::kOpaque, form->text, std::move(operands)};
  node.construct = std::make_shared<Construct>(
      Construct{type(), form->construct.label, form->construct.role, form->variable == 'X'});
  return node;
}

Grammar::Grammar(Rules rules) : rules_(std::move(rules)) {
  for (const Template& form : rules_.templates) {
    by_text_[key_of(form.construct, form.text)] = &form;
    if (form.variable == 'X') giving_[form.construct.type].push_back({&form});
    for (const Production& production : productions_of(form)) {
      giving_[production.type()].push_back(production);
      for (size_t i = 0; i < form.holes.size() && !is_optional_part(form.construct.type); ++i) {
        if (!form.holes[i].is_outside) taking_[production.hole_type(i)].push_back({production, i});
      }
    }
  }
  for (size_t i = 0; i < rules_.definitions.size(); ++i) defined_[rules_.definitions[i].name] = i;
  for (const Template& form : rules_.templates) {
    for (const Production& production : productions_of(form)) {
      size_t turn = 0;
      plain_value(production.type(), turn);
      with_plain_operands(production);
    }
  }
}

const Template* Grammar::template_of(const Node& node) const {
  const auto found = by_text_.find(key_of(*node.construct, node.name));
  return found == by_text_.end() ? nullptr : found->second;
}

std::vector<Production> Grammar::productions_of(const Template& form) {
  switch (form.variable) {
    case 'T':
      return {{&form, "int"}, {&form, "str"}, {&form, "tensor"}};
    case 'K':
      return {{&form, "int"}, {&form, "str"}};
    case 'X':
      return {};
    default:
      return {{&form}};
  }
}

std::span<const Production> Grammar::giving(const std::string& type) const {
  const auto found = giving_.find(type);
  return found == giving_.end() ? std::span<const Production>() : found->second;
}

std::span<const Grammar::Consumer> Grammar::taking(const std::string& type) const {
  const auto found = taking_.find(type);
  return found == taking_.end() ? std::span<const Consumer>() : found->second;
}

Node Grammar::plain_value(const std::string& type, size_t& turn) const {
  std::vector<const Production*> plain;
  for (const Production& production : giving(type)) {
    const bool is_first = plain.empty() || plain.back()->form != production.form;
    if (is_first && production.form->construct.role == Construct::Role::kPlain)
      plain.push_back(&production);
  }
  if (plain.empty()) throw UserError("the grammar has no plain line of type '" + type + "'");
  Production chosen = *plain[plain.size() > 1 ? turn++ % plain.size() : 0];
  if (chosen.form->variable == 'X') chosen.element = "int";
  std::vector<Node> operands;
  operands.reserve(chosen.form->holes.size());
  for (size_t i = 0; i < chosen.form->holes.size(); ++i)
    operands.push_back(plain_value(chosen.hole_type(i), turn));
  return chosen.with(std::move(operands));
}

Node Grammar::with_plain_operands(const Production& production) const {
  size_t turn = 0;
  std::vector<Node> operands;
  operands.reserve(production.form->holes.size());
  for (size_t i = 0; i < production.form->holes.size(); ++i)
    operands.push_back(plain_value(production.hole_type(i), turn));
  return production.with(std::move(operands));
}

void Grammar::add_mentioned(std::string_view text, std::set<size_t>& needed) const {
  for (size_t start = 0, end = 0; start < text.size(); start = ++end) {
    while (end < text.size() && (absl::ascii_isalnum(text[end]) || text[end] == '_')) ++end;
    if (start > 0 && std::string_view(".$'").find(text[start - 1]) != std::string_view::npos)
      continue;
    const auto found = defined_.find(absl::string_view(text.data() + start, end - start));
    if (found != defined_.end() && needed.insert(found->second).second)
      add_mentioned(rules_.definitions[found->second].text, needed);
  }
}

Case Grammar::with_definitions(Case test_case) const {
  test_case.preamble.clear();
  std::set<size_t> needed;
  walk_code(test_case, [&](const Node& node) { add_mentioned(node.name, needed); });
  for (const size_t index : needed)
    test_case.preamble.push_back({Node::Kind::kOpaqueStatement, rules_.definitions[index].text});
  return test_case;
}

bool Grammar::holds(const Case& test_case) const {
  Case frame = empty_python_case();
  frame.calls.resize(test_case.calls.size(), frame.calls[0]);
  bool is_known =
      serialize(frame) == serialize({.parameters = test_case.parameters, .calls = test_case.calls});
  // Any other name would be one of Python's builtins.
  std::set<std::string> bound = {frame.parameters[0]};
  for (const Node& statement : test_case.body) {
    walk(observed(statement), [&](const Node& node) {
      is_known &= giving_.contains(node.construct->type) &&
                  (node.is_opaque() ? template_of(node) != nullptr : bound.contains(node.name));
    });
    bound.insert(*statement.assigned_name());
  }
  return is_known;
}

const Grammar& grammar_of(const Dialect& dialect) {
  static std::map<std::string, std::unique_ptr<Grammar>> grammars;
  std::unique_ptr<Grammar>& grammar =
      grammars[dialect.grammar + dialect.literals.at("tensor") + dialect.spell(DType::kFloat32)];
  if (!grammar) grammar = std::make_unique<Grammar>(rules_of(dialect));
  return *grammar;
}

Case parse_corpus_case(std::string_view text, const Dialect& dialect) {
  Case stored = parse_case(text);
  if (!stored.is_python()) return stored;
  const Grammar& grammar = grammar_of(dialect);
  if (!grammar.holds(stored)) throw UserError("the case has Python that is not the grammar's");
  return grammar.with_definitions(std::move(stored));
}

}  // namespace tensorsift
