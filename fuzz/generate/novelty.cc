#include "fuzz/generate/novelty.h"

#include <absl/strings/str_cat.h>
#include <re2/re2.h>

#include <algorithm>

#include "catalogue/code.h"
#include "catalogue/program.h"

namespace tensorsift {
namespace {

constexpr size_t kMostPairedTraits = 16;

// Each with its keyword or its position. Of a number, only its class counts.
std::vector<std::string> constants_in(const std::string& code) {
  static const RE2 constant(R"((\w+=)?(-?\b\d[\d.]*|True|False|None|"[^"]*"))");
  static const RE2 large(R"([2-9]\d*|\d\d+)");
  std::vector<std::string> constants;
  re2::StringPiece rest(code);
  for (std::string keyword, value; RE2::FindAndConsume(&rest, constant, &keyword, &value);) {
    RE2::GlobalReplace(&value, large, "2");
    constants.push_back(keyword.empty() ? absl::StrCat(constants.size(), ":", value)
                                        : keyword + value);
  }
  return constants;
}

std::vector<std::string> operand_traits(const Case& program, const Node& statement) {
  std::vector<std::string> traits;
  for (const std::string& name : variables_in(statement.name)) {
    const size_t position =
        std::ranges::find(program.parameters, name) - program.parameters.begin();
    if (const auto input = position < program.parameters.size()
                               ? input_of(program.calls[0][position])
                               : std::nullopt) {
      traits.insert(traits.end(), {std::string(name_of(input->dtype)), name_of(input->layout),
                                   absl::StrCat(std::bit_width<uint64_t>(input->size()) / 4)});
      if (input->requires_grad) traits.emplace_back("gradient");
    }
    for (const Node& producer : statements_of(program)) {
      if (&producer != &statement && name_bound_by(producer.name) == name)
        traits.push_back(callees_in(producer.name)[0]);
    }
  }
  std::ranges::sort(traits);
  traits.erase(std::ranges::unique(traits).begin(), traits.end());
  return traits;
}

}  // namespace

Novelty::Pairs Novelty::pairs_of(const Case& program, size_t first) {
  Pairs pairs;
  for (const Node& statement : statements_of(program).subspan(first)) {
    std::vector<std::string> traits = operand_traits(program, statement);
    std::ranges::move(constants_in(statement.name), std::back_inserter(traits));
    traits.resize(std::min(traits.size(), kMostPairedTraits));
    const std::string callee = callees_in(statement.name)[0];
    for (size_t i = 0; i < traits.size(); ++i) {
      for (size_t j = 0; j <= i; ++j)
        pairs.push_back(
            std::hash<std::string>{}(absl::StrCat(callee, " ", traits[i], " ", traits[j])));
    }
  }
  return pairs;
}

double Novelty::of(const Pairs& pairs) const {
  double total = 0;
  for (const size_t pair : pairs) {
    const auto found = counts_.find(pair);
    total += found == counts_.end() ? 1 : 0.5 / found->second;
  }
  return total / (pairs.size() + 4.0);
}

void Novelty::note(const Pairs& pairs) {
  for (const size_t pair : pairs) ++counts_[pair];
}

}  // namespace tensorsift
