// The properties whose inputs are few enough to try them all. docs/sweeps.md describes each.
#pragma once

#include "properties/property.h"

namespace tensorsift::sweeps {

Outcome check_promotion_table(const Ground& ground);
Outcome check_every_attribute(const Ground& ground);
Outcome check_every_half_input(const Ground& ground);
Outcome check_every_byte_pair(const Ground& ground);

// One table for each set of subjects whose tables are equal. Each comes with its subject as its
// title, and leaves as "`topic`: subject, subject".
std::vector<Table> merge_equal_tables(std::vector<Table> tables, const std::string& topic);

}  // namespace tensorsift::sweeps
