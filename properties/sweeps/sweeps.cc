#include "properties/sweeps/sweeps.h"

#include <algorithm>

namespace tensorsift {

std::vector<Table> sweeps::merge_equal_tables(std::vector<Table> tables, const std::string& topic) {
  std::vector<Table> merged;
  for (Table& table : tables) {
    if (table.rows.empty()) continue;
    const auto equal = std::ranges::find_if(merged, [&](const Table& other) {
      return other.columns == table.columns && other.rows == table.rows;
    });
    if (equal != merged.end()) {
      equal->title += ", " + table.title;
      continue;
    }
    table.title = topic + ": " + table.title;
    merged.push_back(std::move(table));
  }
  return merged;
}

std::vector<Property> sweep_properties() {
  return {
      {"promotion-table",
       "Each operator of two operands gives the promised type, dtype and value for every pair of "
       "dtypes, as tensors, 0-d tensors, Python scalars and NumPy scalars, on either side.",
       sweeps::check_promotion_table, true},
      {"every-attribute",
       "Each tensor attribute, read and called, gives what is promised or raises, on every dtype "
       "and on every stage that runs Python.",
       sweeps::check_every_attribute, true},
      {"every-half-input",
       "Each unary operator gives an allowed result for every float16 and bfloat16 input.",
       sweeps::check_every_half_input, true},
      {"every-byte-pair",
       "Each binary operator gives an allowed result for every pair of 8-bit integers.",
       sweeps::check_every_byte_pair, true},
  };
}

}  // namespace tensorsift
