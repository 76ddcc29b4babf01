// The sweep of the tensor attributes that the dialect lists.
#include <absl/strings/str_cat.h>

#include <algorithm>

#include "fuzz/generate/choices.h"
#include "properties/sweeps/further_attributes.h"
#include "properties/sweeps/grid.h"
#include "properties/sweeps/sweeps.h"

namespace tensorsift::sweeps {
namespace {

using Kind = Node::Kind;
using Meaning = Attribute::Meaning;

constexpr size_t kDTypesInSample = 2;
constexpr int kLossesPerUse = 4;
constexpr std::array<Wide, 6> kNumbers = {3, 0, 1.5, 4, -2, 5};

struct Use {
  std::string text;
  Node expression;
  std::vector<Cell*> cells;
};

// An operator that takes what the attribute gave. Some stages return only tensors, and a tracer
// may not compile a function that has no operator.
std::optional<Use> consumed(const Use& use, const Attribute& attribute, const Dialect& dialect) {
  const bool is_dtype = attribute.meaning == Meaning::kDType;
  const Operator& row = *find_operator(is_dtype ? "cast" : "add");
  if (attribute.access == Attribute::Access::kAbsent || attribute.meaning > Meaning::kDType ||
      dialect.support(row) == nullptr)
    return std::nullopt;
  Use inner = use;
  if (attribute.meaning == Meaning::kShape) {
    inner.text += "[-1]";
    inner.expression = Node::of(Kind::kItem, {use.expression, Node::literal(Value::integer(-1))});
  }
  return Use{is_dtype ? "cast(y, " + inner.text + ")" : "y + " + inner.text,
             application(row, dialect, {parameter(1), inner.expression})};
}

std::vector<Use> uses_of(const std::string& name, const Attribute& attribute,
                         const Dialect& dialect) {
  const Use read{"x." + name, {Kind::kAttribute, name, {parameter(0)}}};
  const Use called{read.text + "()", Node::of(Kind::kCall, {read.expression})};
  std::vector<Use> uses = {read, called};
  const bool is_method = attribute.access == Attribute::Access::kMethod;
  if (const auto use = consumed(is_method ? called : read, attribute, dialect))
    uses.push_back(*use);
  return uses;
}

std::vector<Value> tensors_of(const CheckContext& context) {
  std::vector<DType> dtypes = dtypes_in(context.profile);
  if (context.is_short) {
    SeededChoices(context.seed).shuffle(dtypes);
    dtypes.resize(std::min(dtypes.size(), kDTypesInSample));
  }
  std::ranges::sort(dtypes, {},
                    [](DType dtype) { return std::pair(dtype != DType::kFloat32, dtype); });
  std::vector<Value> tensors;
  for (DType dtype : dtypes) {
    for (const Shape& shape : {Shape{3}, {2, 3}, {}, {1, 1}, {2, 1, 3}, {0, 2}}) {
      const Value& tensor = tensors.emplace_back(tensor_of(kNumbers, dtype, shape));
      if (!is_complex(dtype)) continue;
      for (Element& element : tensor.array->storage->elements) element.imag = Interval::exactly(2);
    }
  }
  return tensors;
}

std::vector<Table::Cell> row_of(const Use& use) {
  std::map<Cell::State, int> counts;
  std::map<std::string, int> deviations;
  for (const Cell* cell : use.cells) {
    if (cell->failure) {
      ++deviations[cell->failure->stage + ": " + summary_of(cell->failure->divergence)];
    } else {
      ++counts[cell->state];
    }
  }
  std::string text;
  for (const auto& [deviation, count] : deviations)
    absl::StrAppend(&text, text.empty() ? "" : "; ", deviation, " (", count, ")");
  const auto count = [&counts](Cell::State state) { return std::to_string(counts[state]); };
  return {{use.text},
          {count(Cell::State::kReturned)},
          {count(Cell::State::kRaised)},
          {count(Cell::State::kRefused)},
          {text, !text.empty()}};
}

}  // namespace

Outcome check_every_attribute(const CheckContext& context) {
  const Dialect& dialect = context.target.dialect();
  const std::vector<Value> tensors = tensors_of(context);
  const Value other = tensor_of(kNumbers, DType::kInt64, {2});
  Outcome outcome;
  Grid grid(context, outcome);
  std::vector<Use> uses;
  for (const auto& [name, attribute] : dialect.attributes) {
    for (Use& use : uses_of(name, attribute, dialect)) {
      std::vector<std::vector<Value>> calls;
      for (const Value& tensor : tensors) {
        calls.push_back({tensor});
        if (use.expression.kind == Kind::kApply) calls.back().push_back(other);
      }
      grid.losses_left = kLossesPerUse;
      use.cells = grid.add(use.expression, calls);
      const auto is_promised = [](const Cell* cell) {
        return cell->state != Cell::State::kUnpromised;
      };
      if (std::ranges::any_of(use.cells, is_promised)) uses.push_back(std::move(use));
    }
  }
  grid.run_later_stages({});

  Table table{.title = "Attributes",
              .note =
                  "How many tensors `x` give what is promised, raise as promised, or are "
                  "refused by the eager stage.",
              .columns = {"use", "right", "raise", "refused", "deviations"}};
  for (const Use& use : uses) {
    table.rows.push_back(row_of(use));
    for (const Cell* cell : use.cells) {
      if (cell->failure) grid.report(*cell, use.text);
    }
  }
  outcome.note = grid.conclude();
  if (!table.rows.empty()) outcome.tables.push_back(std::move(table));
  constexpr size_t kFirstMatrix = 1;
  compare_further_attributes(context, tensors[kFirstMatrix], outcome);
  return outcome;
}

}  // namespace tensorsift::sweeps
