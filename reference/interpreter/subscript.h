// `base[index]`, read and written.
#pragma once

#include "reference/interpreter/apply.h"

namespace tensorsift {

Value get_item(const Value& base, const Value& index, const Setting& setting);
void set_item(const Value& base, const Value& index, const Value& value, const Setting& setting);

}  // namespace tensorsift
