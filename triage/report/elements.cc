#include "triage/report/elements.h"

#include <absl/strings/str_format.h>

#include <algorithm>

#include "reference/judge/places.h"
#include "reference/numbers/number_text.h"
#include "triage/report/table.h"

namespace tensorsift {
namespace {

constexpr size_t kMostListed = 12;

// An array's real numbers in C order: two for each complex element.
struct Column {
  std::string name;
  DType dtype;
  std::vector<Interval> numbers;
  bool is_judged = false;

  Column(std::string heading, const Array& array) : name(std::move(heading)), dtype(array.dtype) {
    for (const int64_t position : array.positions()) {
      const Element& element = array.storage->elements[position];
      numbers.push_back(as_stored(element.real, dtype));
      if (is_complex(dtype)) numbers.push_back(as_stored(element.imag, dtype));
    }
  }
};

bool lines_up(const Value& value, const Array& wanted) {
  return value.array && value.array->shape == wanted.shape &&
         is_complex(value.array->dtype) == is_complex(wanted.dtype);
}

}  // namespace

Json differing_elements(const Reduced& reduced, const Dialect& dialect,
                        std::span<const StageResult> stages,
                        const std::optional<StageResult>& baseline) {
  const Divergence& fact = reduced.failure.divergence;
  const auto blamed = std::ranges::find(stages, reduced.failure.stage, &StageResult::stage);
  if (!reduced.is_modelled() || !fact.details.contains("index") || blamed == stages.end())
    return nullptr;
  const Case& test_case = *reduced.test_case;
  const Evaluation expected = evaluate(test_case, dialect);
  const Value* wanted = value_at(expected.calls.at(fact.call), fact.details.at("path"));
  if (wanted == nullptr || !wanted->array || !lines_up(blamed->value, *wanted->array))
    return nullptr;
  const Array& array = *wanted->array;
  const Column allowed("allowed", array);

  std::vector<Column> columns;
  for (size_t i = 0; i < test_case.parameters.size(); ++i) {
    const Value& argument = test_case.calls[fact.call][i].value;
    if (lines_up(argument, array))
      columns.emplace_back("input " + test_case.parameters[i], *argument.array);
  }
  columns.push_back(allowed);
  if (baseline && lines_up(baseline->value, array))
    columns.emplace_back(baseline->stage, *baseline->value.array);
  for (const StageResult& result : stages) {
    if (lines_up(result.value, array))
      columns.emplace_back(result.stage, *result.value.array).is_judged = true;
  }

  const int parts = is_complex(array.dtype) ? 2 : 1;
  const std::string place = place_text(fact.details.at("path"), test_case.parameters);
  const Column got(blamed->stage, *blamed->value.array);
  Table table{.title = "Differing elements", .columns = {"element"}};
  for (const Column& column : columns) table.columns.push_back(column.name);
  int64_t wrong = 0;
  bool all_are_close = true;
  for (size_t i = 0; i < got.numbers.size(); ++i) {
    if (allowed.numbers[i].contains(got.numbers[i].point())) continue;
    ++wrong;
    all_are_close &= is_within_tolerance(got.numbers[i].point(), allowed.numbers[i], array.dtype);
    if (table.rows.size() == kMostListed) continue;
    const Json part = parts == 1 ? Json() : Json(i % 2 == 0 ? "real" : "imag");
    std::vector<Table::Cell>& row = table.rows.emplace_back();
    row.push_back({place + index_text(unravel(i / parts, array.shape), part)});
    for (const Column& column : columns) {
      const bool is_wrong =
          column.is_judged && !allowed.numbers[i].contains(column.numbers[i].point());
      row.push_back({interval_text(column.numbers[i], column.dtype), is_wrong});
    }
  }
  if (wrong == 0) return nullptr;

  table.note = absl::StrFormat(
      "%d of %d %s (%s, shape %s) %s outside the allowed range on %s.", wrong, got.numbers.size(),
      parts == 2                ? "parts"
      : got.numbers.size() == 1 ? "element"
                                : "elements",
      name_of(array.dtype), shape_text(array.shape), wrong == 1 ? "is" : "are", blamed->stage);
  if (wrong > kMostListed)
    absl::StrAppendFormat(&table.note, " The first %d are shown.", kMostListed);
  Json json = to_json(table);
  json["within_default_tolerances"] = all_are_close;
  return json;
}

}  // namespace tensorsift
