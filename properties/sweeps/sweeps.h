// The properties whose inputs are few enough to try them all. properties/README.md describes each.
#pragma once

#include "properties/property.h"

namespace tensorsift::sweeps {

Outcome check_promotion_table(const CheckContext& context);
Outcome check_every_attribute(const CheckContext& context);
Outcome check_every_half_input(const CheckContext& context);
Outcome check_every_byte_pair(const CheckContext& context);

// One table for each set of subjects whose tables are equal. Each comes with its subject as its
// title, and leaves as "`topic`: subject, subject".
std::vector<Table> merge_equal_tables(std::vector<Table> tables, const std::string& topic);

}  // namespace tensorsift::sweeps
