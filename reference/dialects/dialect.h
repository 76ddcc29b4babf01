// What a framework promises, as data. The built-in ones are in dialects/;
// reference/dialects/README.md describes the keys.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

#include "reference/language/case.h"
#include "reference/language/features.h"
#include "reference/operators/operator.h"

namespace tensorsift {

struct Promotion {
  // What two different strong dtypes give.
  enum class Mixed : uint8_t { kHigherCategory, kHoldBoth, kFloatsOnly, kNone };
  Mixed mixed = Mixed::kNone;
  // A weak operand changes the dtype only if its category is higher. Python scalars always are.
  bool weak_zero_dim = false;
  bool weak_numpy_scalars = false;
  bool scalars_raise_category = false;
  bool float16_has_complex = false;
  DType default_float = DType::kFloat32;
};

// What a dialect says about one operator.
struct Support {
  // Python expressions with {parameter} holes, by Form. The first of each is printed.
  std::array<std::vector<std::string>, kFormNames.size()> spellings;
  DTypeSet dtypes;
  Result result;
  Accuracy accuracy;
  // The float type in which each integral dtype computes under Result::kFloat.
  std::array<DType, 6> float_of;
  // Whether operands may differ in dtype, or be scalars other than in operator form.
  bool mixes_dtypes = true;
  bool takes_scalars = true;
  bool update_in_place = false;  // Whether `x op= y` writes to x.
  bool uses_tf32 = false;        // Whether float32 factors may first be cut to 11 bits.
  Wide extra_ulps = 0;           // On a float32 result, beyond what its formula allows.
  // Flags that the framework lacks, with the value at which it fixes them.
  std::map<std::string, bool> fixed_flags;

  bool has(Form form) const { return !spellings[static_cast<int>(form)].empty(); }
};

struct Attribute {
  enum class Access : uint8_t { kProperty, kMethod, kAbsent };
  enum class Meaning : uint8_t {
    kShape,
    kRank,
    kCount,
    kCountTensor,
    kDType,
    kReversed,
    kSwapped,
    kItem
  };
  Access access;
  Meaning meaning;
};

struct Dialect {
  std::string name;
  DTypeSet dtypes;
  Features features;
  std::map<std::string, Features> stage_lacks;
  Promotion promotion;
  std::map<std::string, Attribute> attributes;
  std::map<const Operator*, Support> operators;

  bool shape_is_list = false;
  bool flushes_denormals = false;
  // Whether an operator refuses a negative index or size, unless it counts that from the end.
  bool checks_indices = false;
  // Whether (x + a) + b may be computed as x + (a + b) for scalars a and b, and products likewise.
  bool folds_constants = false;
  bool zero_dim_results_are_scalars = false;
  // Whether a write reads its source in full first, so that the two may overlap.
  bool reads_before_writing = false;
  // Whether a Python operator on a tensor and an ndarray is a TypeError.
  bool refuses_ndarray_operands = false;
  // Whether an update in place refuses to write a signed integer to an unsigned tensor.
  bool refuses_signed_updates = false;
  // Whether a NumPy scalar and a 0-d array count as the same type.
  bool scalars_may_be_arrays = false;
  // An error of the eager stage is a clean refusal if it has one of these classes (any, if none
  // is listed) or messages, and is no internal error. Messages are matched by a part.
  std::vector<std::string> refusal_classes;
  std::vector<std::string> refusal_messages;
  std::vector<std::string> internal_errors;
  // Parts of the messages with which eager may refuse an empty, 0-d or strided tensor.
  std::vector<std::string> documented_limits;

  std::string grammar;  // The name of the framework's own Python constructs, if it has any.
  std::vector<std::string> imports;
  // Python expressions for literals: "dtype", "tensor", "tensor_bfloat16", "full", and so on.
  std::map<std::string, std::string> literals;

  const Support* support(const Operator& row) const;
  bool updates_in_place(const Operator& row) const;
  // A stage has the same features on every device.
  Features features_of(const std::string& stage) const;
  std::string spell(DType dtype) const;
};

std::vector<std::string> builtin_dialect_names();
const Dialect& builtin_dialect(const std::string& name);
// From an adapter's handshake: a built-in name, or an object that "extends" one.
Dialect make_dialect(const nlohmann::json& description);

}  // namespace tensorsift
