// The sweeps of every 16-bit float through each unary operator, and of every pair of 8-bit
// integers through each binary one.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <algorithm>

#include "fuzz/generate/choices.h"
#include "properties/sweeps/sweeps.h"
#include "properties/sweeps/vector_runner.h"
#include "reference/language/element_bytes.h"

namespace tensorsift::sweeps {
namespace {

using Vectors = std::vector<Value>;

constexpr size_t kProbesPerPack = 12;
constexpr size_t kInputsInSample = 400;

// Every number of a dtype of one or two bytes. NaN comes once, as the reference has no payloads.
std::vector<Wide> every_number(DType dtype) {
  const int width = info(dtype).bytes;
  const int64_t count = int64_t{1} << (8 * width);
  std::string bytes;
  for (int64_t bits = 0; bits < count; ++bits) {
    for (int byte = 0; byte < width; ++byte) bytes.push_back(static_cast<char>(bits >> (8 * byte)));
  }
  const Array all = from_bytes(bytes, dtype, {count});
  std::vector<Wide> numbers;
  for (const Element& element : all.storage->elements) {
    if (element.real.has_numbers) numbers.push_back(element.real.low);
  }
  if (is_float(dtype)) numbers.push_back(kNaN);
  return numbers;
}

bool is_landmark(Wide x, DType dtype) {
  const DTypeInfo& format = info(dtype);
  const std::array<Wide, 6> sizes = {0,
                                     1,
                                     -format.lowest,
                                     format.highest,
                                     format.smallest_normal,
                                     format.smallest_normal * format.epsilon};
  return !std::isfinite(x) || std::ranges::count(sizes, std::abs(x)) > 0;
}

// Every combination of numbers of the dtypes, the first varying fastest. A short sweep keeps the
// combinations of landmarks, and draws some more.
Vectors inputs_of(const std::vector<DType>& dtypes, const CheckContext& context) {
  std::vector<std::vector<Wide>> axes;
  size_t count = 1;
  for (DType dtype : dtypes) count *= axes.emplace_back(every_number(dtype)).size();
  SeededChoices choices(context.seed);
  std::vector<std::vector<Wide>> columns(dtypes.size());
  for (size_t index = 0; index < count; ++index) {
    bool are_landmarks = true;
    for (size_t i = 0, rest = index; i < axes.size(); rest /= axes[i++].size())
      are_landmarks &=
          is_landmark(columns[i].emplace_back(axes[i][rest % axes[i].size()]), dtypes[i]);
    if (!context.is_short || are_landmarks || choices.below(count) < kInputsInSample) continue;
    for (std::vector<Wide>& column : columns) column.pop_back();
  }
  Vectors vectors;
  vectors.reserve(dtypes.size());
  for (size_t i = 0; i < dtypes.size(); ++i)
    vectors.push_back(tensor_of(columns[i], dtypes[i], {std::ssize(columns[i])}));
  return vectors;
}

// Those with this many operands, and perhaps numbers that have a default or may be anything.
std::vector<const Operator*> operators_of(const Profile& profile, size_t operands) {
  std::vector<const Operator*> rows = profile.operators;
  std::erase_if(rows, [operands](const Operator* row) {
    const auto is_operand = [](Role role) { return !is_plain(role); };
    return !is_elementwise(*row) ||
           std::ranges::count_if(row->parameters, is_operand, &Parameter::role) != operands ||
           (operands > 1 && row->parameters.size() != operands);
  });
  return rows;
}

Table::Cell shown(const VectorProbe& probe, const Measure& measure) {
  std::vector<std::string> parts;
  if (measure.worst_ulps > 0) {
    parts.push_back(
        absl::StrFormat("%.3g at %s", measure.worst_ulps, probe.input_text(measure.worst_at)));
  } else if (measure.judged > 0) {
    parts.emplace_back("0");
  }
  if (measure.wrong > 0) parts.push_back(absl::StrCat(measure.wrong, " wrong"));
  if (!measure.problem.empty()) parts.push_back(measure.problem);
  if (measure.refused > 0)
    parts.push_back(measure.judged > 0 ? absl::StrCat(measure.refused, " refused") : "refused");
  if (measure.uncompiled > 0) parts.emplace_back("not compiled");
  if (measure.not_run > 0) parts.push_back(absl::StrCat(measure.not_run, " not run"));
  return {absl::StrJoin(parts, "; "), measure.wrong > 0 || !measure.problem.empty()};
}

class ElementSweep {
 public:
  ElementSweep(const CheckContext& context, std::vector<const Operator*> rows)
      : context_(context), rows_(std::move(rows)), tables_(context.target.stages().size()) {
    for (Table& table : tables_) {
      table.columns = {"operator"};
      for (const Operator* row : rows_) table.rows.push_back({{row->name}});
    }
  }

  // Adds a column to the table of each stage.
  void run(const std::vector<DType>& dtypes) {
    const auto name = [](std::string* out, DType dtype) { out->append(name_of(dtype)); };
    for (Table& table : tables_) {
      table.columns.push_back(absl::StrJoin(dtypes, ", ", name));
      for (auto& row : table.rows) row.emplace_back();
    }
    const Vectors inputs = inputs_of(dtypes, context_);
    std::vector<VectorProbe> pack;
    for (const Operator* row : rows_) {
      std::optional<VectorProbe> probe = VectorProbe::of(*row, context_.target.dialect(), inputs);
      outcome_.inapplicable += !probe;
      if (probe) pack.push_back(*std::move(probe));
      if (pack.size() < kProbesPerPack && row != rows_.back()) continue;
      run_stages(pack);
      pack.clear();
    }
  }

  Outcome conclude(const std::string& topic) {
    const std::vector<Stage>& stages = context_.target.stages();
    for (size_t i = 0; i < stages.size(); ++i) {
      Table& table = tables_[i];
      table.title = stages[i].name;
      table.note =
          "The worst error against the exact value, in ULP of the result's dtype, and its input. "
          "A cell is marked if a result is not allowed; where it is empty nothing was run.";
      std::erase_if(table.rows, [](const std::vector<Table::Cell>& row) {
        return std::ranges::all_of(std::span(row).subspan(1), &std::string::empty,
                                   &Table::Cell::text);
      });
    }
    outcome_.tables = merge_equal_tables(std::move(tables_), topic);
    outcome_.note = absl::StrCat(outcome_.cases, " operators on a dtype, ", refused_, " refused; ",
                                 judged_[stages[0].name], " elements judged on ", stages[0].name);
    for (const Stage& stage : std::span(stages).subspan(1))
      absl::StrAppend(&outcome_.note, ", ", judged_[stage.name], " on ", stage.name);
    return std::move(outcome_);
  }

 private:
  void run_stages(std::vector<VectorProbe>& pack) {
    std::vector<VectorProbe*> probes;
    probes.reserve(pack.size());
    for (VectorProbe& probe : pack) probes.push_back(&probe);
    const std::vector<Stage>& stages = context_.target.stages();
    for (size_t i = 0; i < stages.size(); ++i) {
      const std::vector<Measure> measures = runner_.run(stages[i], probes);
      std::vector<VectorProbe*> whole;
      for (size_t j = 0; j < probes.size(); ++j) {
        const Measure& measure = measures[j];
        const size_t row = std::ranges::find(rows_, &probes[j]->row()) - rows_.begin();
        const Table::Cell& cell = tables_[i].rows[row].back() = shown(*probes[j], measure);
        judged_[stages[i].name] += measure.judged - measure.uncompiled;
        if (i > 0) continue;
        const bool was_applied = measure.judged > 0 || cell.marked;
        ++(was_applied ? outcome_.cases : outcome_.inapplicable);
        refused_ += !was_applied;
        count_operator(probes[j]->part({0}), !was_applied, outcome_.operators);
        if (measure.judged == std::ssize(probes[j]->defined())) whole.push_back(probes[j]);
      }
      // A later stage gets only the vectors that eager took whole.
      if (i == 0) probes = std::move(whole);
    }
  }

  const CheckContext& context_;
  std::vector<const Operator*> rows_;
  std::vector<Table> tables_;  // By stage.
  std::map<std::string, int64_t> judged_;
  int64_t refused_ = 0;
  Outcome outcome_;
  Causes causes_{context_.target, outcome_};
  VectorRunner runner_{context_.target, causes_};
};

}  // namespace

Outcome check_every_half_input(const CheckContext& context) {
  const std::vector<DType> dtypes = dtypes_in(context.profile, {DType::kFloat16, DType::kBFloat16});
  if (dtypes.empty()) return {.note = "there is no 16-bit float among the dtypes"};
  std::vector<const Operator*> rows = operators_of(context.profile, 1);
  if (rows.empty()) return {.note = "there is no unary elementwise operator among the operators"};
  ElementSweep sweep(context, std::move(rows));
  for (DType dtype : dtypes) sweep.run({dtype});
  return sweep.conclude("Worst error on 16-bit floats");
}

Outcome check_every_byte_pair(const CheckContext& context) {
  const std::vector<DType> dtypes = dtypes_in(context.profile, {DType::kUInt8, DType::kInt8});
  if (dtypes.empty()) return {.note = "there is no 8-bit integer among the dtypes"};
  std::vector<const Operator*> rows = operators_of(context.profile, 2);
  if (rows.empty()) return {.note = "there is no binary elementwise operator among the operators"};
  ElementSweep sweep(context, std::move(rows));
  // Like dtypes go first, so that a violation has them if it can.
  for (bool are_alike : {true, false}) {
    for (DType left : dtypes) {
      for (DType right : dtypes) {
        if ((left == right) == are_alike) sweep.run({left, right});
      }
    }
  }
  return sweep.conclude("Worst error on pairs of 8-bit integers");
}

}  // namespace tensorsift::sweeps
