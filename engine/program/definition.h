// What programs know of an operator beyond its row: its legacy names, and how it is translated.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/ops/operator.h"

namespace tensorsift::engine {

// Where a legacy operation keeps one parameter, according to what was given for it.
struct LegacyNames {
  std::string slot;       // One tensor.
  std::string list_slot;  // A list of tensors.
  std::string attribute;  // Anything else.
};

struct Definition {
  const Operator* op;
  std::string legacy_type;  // An in-place variant shares it.
  std::vector<LegacyNames> inputs;
  std::vector<std::string> output_slots;
  bool reads_only_meta = false;  // Of its tensor, never the data.
  bool declares_raw = false;     // A legacy program does not declare its result's dtype.
  bool takes_selected_rows = false;

  bool is(std::string_view name) const { return op->name == name; }
  size_t position_of(std::string_view parameter) const;
};

const Definition& definition_of(const Operator& op);
const Definition& definition_of(std::string_view name);

// The operators that go by one legacy type. One of them may be null.
struct Variants {
  const Definition* functional = nullptr;
  const Definition* in_place = nullptr;
};

const Variants& variants_of(std::string_view legacy_type);

// Scalars and integer arrays are operands in the SSA form, whether or not a tensor supplied them.
bool is_mutable_attribute(const Parameter& parameter, const Argument& argument);

// Whether the operator could refuse real tensors that fit these placeholders. Writes aside.
bool may_fail(const Operator& op, Arguments placeholders);

}  // namespace tensorsift::engine
