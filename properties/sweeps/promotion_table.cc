// Shows an operator's 1,296 cells in a few dozen rows.
#include <absl/strings/str_replace.h>

#include <algorithm>

#include "properties/sweeps/promotion.h"

namespace tensorsift::sweeps {
namespace {

using Row = std::vector<Table::Cell>;

std::string abbreviated(std::string_view text) {
  return absl::StrReplaceAll(
      std::string(text),
      {{"bfloat", "bf"}, {"float", "f"}, {"uint", "u"}, {"int", "i"}, {"complex", "c"}});
}

std::string label_of(const Operand& operand) {
  std::string dtype = abbreviated(name_of(operand.dtype));
  switch (operand.kind) {
    case Operand::Kind::kTensor:
      return dtype;
    case Operand::Kind::kZeroDim:
      return "0-d " + dtype;
    case Operand::Kind::kPythonScalar:
      return "Python " + std::string(name_of(category_of(operand.dtype)));
    default:
      return "np." + dtype;
  }
}

Table::Cell shown(const Cell& cell, const std::string& eager) {
  if (cell.failure) {
    const Divergence& divergence = cell.failure->divergence;
    const std::string text = summary_of(divergence);
    const std::string where = cell.failure->stage == eager ? "" : cell.failure->stage + ": ";
    return {where + (divergence.kind == DivergenceKind::kDType ? abbreviated(text) : text), true};
  }
  switch (cell.state) {
    case Cell::State::kReturned:
      return {abbreviated(name_of(cell.dtype))};
    case Cell::State::kRefused:
      return {"refused"};
    case Cell::State::kNotRun:
      return {"not run"};
    case Cell::State::kRaised:
      return {"error"};
    default:
      return {};
  }
}

bool read_alike(std::span<const Table::Cell> a, std::span<const Table::Cell> b) {
  return std::ranges::equal(a, b, {}, &Table::Cell::text, &Table::Cell::text);
}

// Adds the row, or only its label to a row that reads the same.
void add_row(Table& table, const std::string& label, const std::string& side, Row row) {
  if (std::ranges::all_of(row, &std::string::empty, &Table::Cell::text)) return;
  row.insert(row.begin(), {{label}, {side}});
  const auto like = std::ranges::find_if(table.rows, [&row](const Row& other) {
    return read_alike(std::span(row).subspan(1), std::span(other).subspan(1));
  });
  if (like == table.rows.end()) {
    table.rows.push_back(std::move(row));
  } else {
    like->front().text += ", " + label;
  }
}

}  // namespace

Table promotion_table(const PromotionCells& cells, const std::vector<Operand>& operands,
                      const std::string& eager) {
  Table table{.note =
                  "The result's dtype for the row's operand, on the given side, and the "
                  "column's tensor. Where a cell is empty nothing is promised. A clean "
                  "refusal is no deviation.",
              .columns = {"operand", "side"}};
  std::vector<Operand> tensors = operands;
  std::erase_if(tensors, [](const Operand& operand) { return operand.is_scalar(); });
  for (const Operand& tensor : tensors) table.columns.push_back(label_of(tensor));
  for (const Operand& operand : operands) {
    Row left;
    Row right;
    for (const Operand& tensor : tensors) {
      left.push_back(shown(*cells.at({operand, tensor}), eager));
      right.push_back(shown(*cells.at({tensor, operand}), eager));
    }
    if (read_alike(left, right)) {
      add_row(table, label_of(operand), "either", std::move(left));
      continue;
    }
    add_row(table, label_of(operand), "left", std::move(left));
    add_row(table, label_of(operand), "right", std::move(right));
  }
  return table;
}

}  // namespace tensorsift::sweeps
