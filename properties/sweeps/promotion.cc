// The sweep of operator x dtype x dtype x kind of operand x side.
#include "properties/sweeps/promotion.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <set>

#include "fuzz/generate/choices.h"
#include "properties/sweeps/sweeps.h"

namespace tensorsift::sweeps {
namespace {

using State = Cell::State;

constexpr size_t kOperatorsInSample = 3;
constexpr int kLossesPerOperator = 16;
constexpr PackLimits kLimits = {.usual = 100, .slow = 6};
constexpr PackLimits kShortLimits = {.usual = 10, .slow = 1};
constexpr int64_t kLength = 5;

// Comparisons give bool whatever they compute in, so the values must tell: 2.3 meets 2, 1 meets
// 1+1.5j, uint8 meets a negative int8, and the last number fits no narrower dtype. On the right
// none is negative, nor zero but in a bool, since divisors and exponents like that may be refused.
Value value_of(const Operand& operand, bool is_left) {
  const DType dtype = operand.dtype;
  const bool is_vector = operand.kind == Operand::Kind::kTensor;
  const Wide wide = std::min(std::floor(info(dtype).highest * 0.8L), 0x1p40L + 1);
  std::array<Wide, kLength> numbers = {2, 2, 1, is_left ? -7.0L : 3.0L, wide};
  if (dtype == DType::kBool) numbers = {1, is_left ? 0.0L : 1.0L, 1, 0, 1};
  if (!is_integral(dtype)) {
    numbers = is_left ? std::array{2.3L, 2.0L, 1.0L, -7.1L, 0.6L}
                      : std::array{2.0L, 2.3L, 1.0L, 3.1L, 1.7L};
    if (!is_vector) numbers[0] = is_complex(dtype) ? 2 : 2.3L;
  }
  Value value = tensor_of(numbers, dtype, is_vector ? Shape{kLength} : Shape{});
  if (is_complex(dtype)) {
    for (Element& element : value.array->storage->elements)
      element.imag = Interval::exactly(is_left ? 1.5 : -0.5);
  }
  if (operand.kind == Operand::Kind::kPythonScalar)
    value.array->container = Container::kPythonScalar;
  if (operand.kind == Operand::Kind::kNumpyScalar) value.array->container = Container::kNumpyScalar;
  return value;
}

std::vector<Operand> operands_of(const Profile& profile) {
  std::set<Operand> operands;
  for (DType dtype : dtypes_in(profile)) {
    operands.insert({{Operand::Kind::kTensor, dtype},
                     {Operand::Kind::kZeroDim, dtype},
                     {Operand::Kind::kPythonScalar, python_dtype(category_of(dtype))}});
    if (builtin_dialect("numpy").dtypes.contains(dtype))
      operands.insert({Operand::Kind::kNumpyScalar, dtype});
  }
  return {operands.begin(), operands.end()};
}

// The operator on two operands that it promotes, if it takes two and needs no more than a mask.
std::optional<Node> applied(const Operator& row, const Dialect& dialect, std::array<Node, 2> pair) {
  std::vector<Node> children;
  size_t placed = 0;
  for (const Parameter& parameter : row.parameters) {
    if (parameter.role == Role::kTensors && placed == 0) {
      children.push_back(Node::of(Node::Kind::kList, {pair.begin(), pair.end()}));
      placed = 2;
    } else if (parameter.role != Role::kTensors && is_promoted(parameter.role) && placed < 2) {
      children.push_back(pair[placed++]);
    } else if (parameter.role == Role::kMask) {
      constexpr std::array<Wide, 2> kAlternating = {1, 0};
      children.push_back(Node::literal(tensor_of(kAlternating, DType::kBool, {kLength})));
    } else if (parameter.default_value) {
      children.push_back(Node::literal(*parameter.default_value));
    } else {
      return std::nullopt;
    }
  }
  return placed == 2 ? std::optional(application(row, dialect, std::move(children))) : std::nullopt;
}

std::vector<const Operator*> operators_of(const CheckContext& context) {
  std::vector<const Operator*> rows = context.profile.operators;
  std::erase_if(rows, [&context](const Operator* row) {
    return !applied(*row, context.target.dialect(), {parameter(0), parameter(1)});
  });
  if (!context.is_short || rows.size() <= kOperatorsInSample) return rows;
  // The first, which is `add` unless the sweep is aimed, has the most cells and is always kept.
  auto others = std::span(rows).subspan(1);
  SeededChoices(context.seed).shuffle(others);
  rows.resize(kOperatorsInSample);
  return rows;
}

// Scalars are literals in the function: a compiler may treat a scalar argument as a tensor.
PromotionCells run_operator(const Operator& row, const Dialect& dialect,
                            const std::map<Operand, std::array<Value, 2>>& values, Grid& grid) {
  struct Function {
    std::array<Node, 2> pair;
    std::vector<Operands> places;
    std::vector<std::vector<Value>> calls;
  };
  std::map<std::array<std::optional<Operand>, 2>, Function> by_scalars;
  for (const auto& [left, left_values] : values) {
    for (const auto& [right, right_values] : values) {
      if (left.is_scalar() && right.is_scalar()) continue;
      const auto if_scalar = [](const Operand& operand) {
        return operand.is_scalar() ? std::optional(operand) : std::nullopt;
      };
      Function& function = by_scalars[{if_scalar(left), if_scalar(right)}];
      function.places.push_back({left, right});
      std::vector<Value>& call = function.calls.emplace_back();
      for (size_t side : {0, 1}) {
        const Value& value = side == 0 ? left_values[0] : right_values[1];
        function.pair[side] = value.is_scalar() ? Node::literal(value) : parameter(call.size());
        if (!value.is_scalar()) call.push_back(value);
      }
    }
  }
  grid.losses_left = kLossesPerOperator;
  PromotionCells cells;
  for (const auto& [scalars, function] : by_scalars) {
    const std::vector<Cell*> added =
        grid.add(*applied(row, dialect, function.pair), function.calls);
    for (size_t i = 0; i < added.size(); ++i) cells[function.places[i]] = added[i];
  }
  return cells;
}

// The operands with the one on `side` of the next plainer kind.
Operands plainer(Operands operands, size_t side) {
  Operand& operand = operands[side];
  operand.kind = static_cast<Operand::Kind>(static_cast<int>(operand.kind) - 1);
  if (operand.kind == Operand::Kind::kPythonScalar)
    operand.dtype = python_dtype(category_of(operand.dtype));
  return operands;
}

// The rule of `Trial`: a NumPy scalar is promised wherever the like Python scalar works.
void hold_numpy_scalars_to_python(const PromotionCells& cells, const Stage& eager) {
  for (const auto& [operands, cell] : cells) {
    for (size_t side : {0, 1}) {
      if (operands[side].kind == Operand::Kind::kNumpyScalar && cell->state == State::kRefused &&
          cells.at(plainer(operands, side))->state == State::kReturned)
        cell->failure = {eager.name, raises_divergence(0, cell->refusal)};
    }
  }
}

bool fails_like(const PromotionCells& cells, const Operands& operands, const Failure& failure) {
  const auto found = cells.find(operands);
  if (found == cells.end() || !found->second->failure) return false;
  const Failure& other = *found->second->failure;
  return other.stage == failure.stage && other.divergence.kind == failure.divergence.kind;
}

// What a deviation seems to need: its operands, of the plainest kinds that fail alike, and its
// operator, unless the first one fails alike. Scalars are unpacked by code that a family shares.
std::string subject_of(const Operator& row, const PromotionCells& cells, Operands operands,
                       const PromotionCells& first_operator) {
  const Failure& failure = *cells.at(operands)->failure;
  for (size_t side : {0, 1}) {
    while (operands[side].kind != Operand::Kind::kTensor &&
           fails_like(cells, plainer(operands, side), failure))
      operands = plainer(operands, side);
  }
  const bool is_general = fails_like(first_operator, operands, failure);
  const auto [plain, special] = std::ranges::minmax(operands);
  const auto category = [](const Operand& operand) {
    return static_cast<int>(category_of(operand.dtype));
  };
  if (special.kind == Operand::Kind::kNumpyScalar)
    return absl::StrCat(is_general ? "" : row.family, " np ", category(special));
  return absl::StrCat(is_general ? "" : row.name, " ", static_cast<int>(special.kind), " ",
                      category(plain), " ", category(special));
}

// Orders cells by how familiar their operands are.
auto strangeness(const Operands& operands) {
  constexpr std::array kFamiliar = {DType::kInt32, DType::kFloat32, DType::kInt64, DType::kFloat64,
                                    DType::kComplex64};
  const auto rank = [&](size_t side) {
    return std::ranges::find(kFamiliar, operands[side].dtype) - kFamiliar.begin();
  };
  return std::tuple(std::max(operands[0].kind, operands[1].kind), operands[0].kind,
                    operands[1].kind, rank(0) + rank(1), operands);
}

void report_deviations(const Operator& row, const PromotionCells& cells,
                       const PromotionCells& first_operator, Grid& grid) {
  std::vector<Operands> deviating;
  for (const auto& [operands, cell] : cells) {
    if (cell->failure) deviating.push_back(operands);
  }
  std::ranges::sort(deviating, {}, strangeness);
  for (const Operands& operands : deviating)
    grid.report(*cells.at(operands), subject_of(row, cells, operands, first_operator));
}

}  // namespace

Outcome check_promotion_table(const CheckContext& context) {
  const std::vector<const Operator*> rows = operators_of(context);
  if (rows.empty()) return {.note = "none of these operators promotes two operands"};
  const Stage& eager = context.target.eager();
  const std::vector<Operand> operands = operands_of(context.profile);
  std::map<Operand, std::array<Value, 2>> values;
  for (const Operand& operand : operands)
    values[operand] = {value_of(operand, true), value_of(operand, false)};

  Outcome outcome;
  Grid grid(context, outcome);
  std::vector<PromotionCells> parts;
  for (const Operator* row : rows) {
    parts.push_back(run_operator(*row, context.target.dialect(), values, grid));
    hold_numpy_scalars_to_python(parts.back(), eager);
  }
  grid.run_later_stages(context.is_short ? kShortLimits : kLimits);

  std::vector<Table> tables;
  for (size_t i = 0; i < rows.size(); ++i) {
    report_deviations(*rows[i], parts[i], parts[0], grid);
    tables.emplace_back(promotion_table(parts[i], operands, eager.name)).title = rows[i]->name;
  }
  outcome.tables = merge_equal_tables(std::move(tables), "Promotion");
  const auto name = [](std::string* out, const Operator* row) { out->append(row->name); };
  outcome.note =
      absl::StrCat(rows.size() <= kOperatorsInSample ? absl::StrJoin(rows, ", ", name)
                                                     : absl::StrCat(rows.size(), " operators"),
                   ": ", grid.conclude());
  return outcome;
}

}  // namespace tensorsift::sweeps
