#include "reference/interpreter/apply.h"

#include <algorithm>

#include "reference/dialects/promotion.h"
#include "reference/interpreter/allowed_approximations.h"
#include "reference/operators/invocation.h"

namespace tensorsift {
namespace {

using Arguments = std::span<const Value>;

// The operands that take part in promotion.
std::vector<const Array*> promoted_operands(const Operator& row, Arguments arguments) {
  std::vector<const Array*> operands;
  for (size_t i = 0; i < row.parameters.size(); ++i) {
    const Role role = row.parameters[i].role;
    if (!is_promoted(role) || (role == Role::kBound && arguments[i].is_none())) continue;
    const bool is_list = role == Role::kTensors;
    require_modelled(!is_list || arguments[i].is_sequence(), "a list of tensors is needed here");
    for (const Value& item : is_list ? Arguments(arguments[i].items()) : arguments.subspan(i, 1)) {
      require_modelled(item.array != nullptr, "an array or a scalar is needed here");
      operands.push_back(item.array.get());
    }
  }
  return operands;
}

// In a framework's operator, tensors and scalars must be where its signature has them.
void check_containers(const Operator& row, Form form, const Support& support, Arguments arguments) {
  for (size_t i = 0; i < row.parameters.size(); ++i) {
    const Role role = row.parameters[i].role;
    const Value& argument = arguments[i];
    if (role == Role::kTensors) {
      require_modelled(std::ranges::all_of(argument.items(), &Value::is_tensor),
                       "a list of non-tensors");
    } else if (role == Role::kBound) {
      require_modelled(argument.is_none() || argument.is_scalar(), "a bound that is not a scalar");
    } else if (!is_plain(role) && !argument.is_tensor()) {
      const bool may_be_scalar = form == Form::kOperator || (i > 0 && support.takes_scalars);
      require_modelled(role == Role::kOperand && argument.is_scalar() && may_be_scalar,
                       "a tensor is needed here");
    }
  }
}

DType operand_dtype(const Operator& row, const Support& support, const Promotion& rules,
                    Arguments arguments) {
  if (row.parameters.back().role == Role::kDType) {
    const Value& named = arguments[row.parameters.size() - 1];
    require_modelled(named.kind == Value::Kind::kDType, "a dtype is needed here");
    return named.dtype;
  }
  const std::vector<const Array*> operands = promoted_operands(row, arguments);
  // An operator with neither operands nor a dtype parameter has only one dtype.
  const DType dtype =
      operands.empty() && is_plain(row.parameters[0].role)
          ? *std::ranges::find_if(kAllDTypes, [&row](DType d) { return row.accepts.contains(d); })
          : promote(operands, rules);
  for (const Array* operand : operands) {
    require_modelled(
        support.mixes_dtypes || operand->dtype == dtype ||
            (operand->is_scalar() && category_of(operand->dtype) <= category_of(dtype)),
        "operands of several dtypes");
    // A bool operand is refused wherever a bool result would be, as in `x - True`.
    require_modelled(operand->dtype != DType::kBool || support.dtypes.contains(DType::kBool) ||
                         operand->container == Container::kPythonScalar ||
                         operand->container == Container::kNumpyScalar,
                     "a bool tensor in arithmetic");
  }
  for (size_t i = 0; i < row.parameters.size(); ++i) {
    const Parameter& parameter = row.parameters[i];
    require_modelled(
        !shares_dtype(parameter.role) || (arguments[i].array && arguments[i].array->dtype == dtype),
        "operands of several dtypes");
    require_modelled(parameter.role != Role::kPositive || !arguments[i].is_scalar() ||
                         (*arguments[i].array)[0].real.point() >= 0,
                     "a negative setting");
    // Frameworks check these even where another argument makes them irrelevant.
    if (parameter.role >= Role::kCount && parameter.role <= Role::kDims &&
        arguments[i].is_scalar()) {
      const Category wanted = parameter.role == Role::kFlag ? Category::kBool : Category::kInteger;
      require_modelled(category_of(arguments[i].array->dtype) == wanted,
                       "a count, axis or flag of another type");
    }
    const auto fixed = support.fixed_flags.find(parameter.name);
    require_modelled(fixed == support.fixed_flags.end() || arguments[i].to_bool() == fixed->second,
                     "a flag that the framework lacks");
  }
  return dtype;
}

DType result_dtype(Result rule, DType computed) {
  switch (rule) {
    case Result::kBoolOrUInt8:
      return computed == DType::kUInt8 ? computed : DType::kBool;
    case Result::kBool:
      return DType::kBool;
    case Result::kIndex:
      return DType::kInt64;
    case Result::kComponent:
      return component_of(computed);
    default:
      return computed;
  }
}

Value compute(const Operator& row, const Support& support, const Promotion& rules,
              Arguments arguments, const Setting& setting) {
  DType dtype = operand_dtype(row, support, rules, arguments);
  require_modelled(support.dtypes.contains(dtype), "a dtype that the operator does not take");
  if (is_integral(dtype) && support.result == Result::kFloat) {
    dtype = support.float_of[static_cast<int>(dtype)];
  } else if (is_integral(dtype) && support.result == Result::kWidened) {
    dtype = DType::kInt64;
  }
  return evaluate_with_approximations(
      row, support, setting.dialect,
      {arguments, dtype, result_dtype(support.result, dtype),
       setting.arithmetic(dtype, support.accuracy), setting.generator, setting.most_elements});
}

const Support& support_in(const Dialect& dialect, const Operator& row, Form form) {
  const Support* support = dialect.support(row);
  require_modelled(support != nullptr && support->has(form), "an operator that the dialect lacks");
  return *support;
}

Value apply_numpy(const Operator& row, Form form, Arguments arguments, const Setting& setting) {
  static const Dialect& numpy = builtin_dialect("numpy");
  require_modelled(row.aliasing == Aliasing::kNone, "a NumPy view");
  const Support& support = support_in(numpy, row, form == Form::kNumpy ? Form::kFunction : form);
  Value result = compute(row, support, numpy.promotion, arguments, {numpy, setting.tape});
  for_each_array(result, [&row](Array& array) {
    const bool is_ufunc = row.family != "creation" && row.family != "layout" &&
                          row.family != "sorting" && row.parameters[0].role != Role::kMask;
    array.container = array.rank() == 0 && is_ufunc ? Container::kNumpyScalar : Container::kNdarray;
  });
  return result;
}

// Python's own arithmetic, as far as 64 bits and real numbers hold it.
Value apply_python(const Operator& row, Arguments arguments) {
  static const Dialect& python = builtin_dialect("python");
  for (const Value& argument : arguments) {
    const Array& operand = *argument.array;
    require_modelled(!is_integral(operand.dtype) || operand[0].real.magnitude() < 0x1p31L,
                     "Python integers that may outgrow 64 bits");
  }
  const bool divides = row.name == "div" || row.family == "division";
  if (divides && !arguments[1].to_bool()) throw Raises("division by zero", "ZeroDivisionError");
  Value result =
      compute(row, support_in(python, row, Form::kOperator), python.promotion, arguments, {python});
  Array& array = *result.array;
  require_modelled(!is_integral(array.dtype) || array[0].real.magnitude() < 0x1p62L,
                   "a Python integer beyond 64 bits");
  require_modelled(row.name != "left_shift" || !arguments[1].to_bool() ||
                       (*arguments[1].array)[0].real.high < 31,
                   "a Python integer beyond 64 bits");
  array.container = Container::kPythonScalar;
  return result;
}

Value apply_framework(const Operator& row, Form form, Arguments arguments, const Setting& setting) {
  const Dialect& dialect = setting.dialect;
  const Support& support = support_in(dialect, row, form);
  check_containers(row, form, support, arguments);
  Value result = compute(row, support, dialect.promotion, arguments, setting);
  bool operands_are_plain = true;
  for (const Value& argument : arguments) {
    for_each_array(argument, [&](const Array& array) {
      operands_are_plain &= array.strides_are_promised && array.is_contiguous();
    });
  }
  for_each_array(result, [&](Array& array) {
    require_modelled(dialect.dtypes.contains(array.dtype), "a dtype that the framework lacks");
    array.container = Container::kTensor;
    array.requires_grad = false;
    // New tensors tend to follow the layout of their operands.
    if (row.aliasing != Aliasing::kView)
      array.strides_are_promised = (operands_are_plain && !row.has_own_layout) || array.rank() < 2;
    if (dialect.zero_dim_results_are_scalars && array.rank() == 0)
      array.storage->may_be_shared = true;
  });
  const bool unknown =
      row.aliasing == Aliasing::kUnknown ||
      (row.aliasing == Aliasing::kView && !dialect.features.has(Feature::kAliasing));
  // A cast to another dtype has to copy, but the parts of a complex number may be views.
  const bool converts = row.parameters.back().role == Role::kDType && unknown &&
                        result.array->dtype != arguments[0].array->dtype;
  if (unknown && !converts) {
    result.array->storage->may_be_shared = arguments[0].array->storage->may_be_shared = true;
  }
  return result;
}

// np.float64 is a Python float too, so a complex number on its left takes it for one.
bool is_complex_with_double(Form form, Arguments arguments) {
  return form == Form::kOperator && arguments.size() == 2 &&
         arguments[0].is(Container::kPythonScalar) && is_complex(arguments[0].array->dtype) &&
         arguments[1].array->rank() == 0 && arguments[1].array->dtype == DType::kFloat64;
}

Value write_to(const Value& destination, const Value& result, Arguments operands,
               const Setting& setting) {
  require_modelled(destination.is_tensor() && result.array, "a destination that is not a tensor");
  const Array& target = *destination.array;
  check_writable(target, setting);
  for (const Value& operand : operands) {
    for_each_array(operand, [&](const Array& array) { check_no_overlap(target, array, setting); });
  }
  const DType dtype = result.array->dtype;
  const bool loses_sign = setting.dialect.refuses_signed_updates && target.dtype == DType::kUInt8 &&
                          dtype > DType::kUInt8;
  raise_unless(category_of(dtype) <= category_of(target.dtype) && !loses_sign,
               "the result cannot be cast to the destination's dtype");
  raise_unless(result.array->shape == target.shape,
               "the result does not have the destination's shape");
  const Array values = convert(*result.array, target.dtype, setting.arithmetic(target.dtype));
  int64_t next = 0;
  for (int64_t position : target.positions()) target.storage->elements[position] = values[next++];
  return destination;
}

}  // namespace

void check_writable(const Array& destination, const Setting& setting) {
  const bool is_differentiable = setting.dialect.features.has(Feature::kGradientWrites) &&
                                 !destination.storage->is_differentiated;
  require_modelled(setting.tape == nullptr || is_differentiable,
                   "a write while gradients are recorded");
  if (destination.storage->may_be_shared) throw Undecided("a write to memory that may be shared");
  std::vector<int64_t> positions = destination.positions();
  std::ranges::sort(positions);
  require_modelled(std::ranges::adjacent_find(positions) == positions.end(),
                   "a write to a tensor that overlaps itself");
}

void check_no_overlap(const Array& destination, const Array& source, const Setting& setting) {
  if (destination.storage != source.storage || setting.dialect.reads_before_writing) return;
  std::vector<int64_t> written = destination.positions();
  const std::vector<int64_t> read = source.positions();
  if (written == read && destination.shape == source.shape) return;
  std::ranges::sort(written);
  require_modelled(std::ranges::none_of(
                       read, [&](int64_t at) { return std::ranges::binary_search(written, at); }),
                   "a write that overlaps what it reads");
}

Value apply(const Operator& row, Form form, Arguments arguments, const Setting& setting) {
  require_modelled(arguments.size() == row.parameters.size() + (form == Form::kOut),
                   "the wrong number of arguments");
  const auto any = [&](auto predicate) { return std::ranges::any_of(arguments, predicate); };
  if (form == Form::kOperator) {
    const bool has_method =
        any([](const Value& value) { return value.kind == Value::Kind::kFunction; });
    // NumPy tries the method with each element, so without elements nothing fails.
    const bool is_empty =
        any([](const Value& value) { return value.array && value.array->size() == 0; });
    raise_unless(!has_method || is_empty || row.family == "comparison", "arithmetic on a method");
    require_modelled(!any([](const Value& value) { return !value.array; }),
                     "an operator on a non-number");
    const bool mixes = any(&Value::is_tensor) &&
                       any([](const Value& value) { return value.is(Container::kNdarray); });
    // Where both sides decline, == and != compare identities instead.
    raise_unless(
        !mixes || !setting.dialect.refuses_ndarray_operands || row.name == "eq" || row.name == "ne",
        "an operator on a tensor and an ndarray", "TypeError");
  }
  if (form == Form::kNumpy || (form == Form::kOperator && !any(&Value::is_tensor))) {
    require_modelled(!any(&Value::is_tensor), "a NumPy function of a tensor");
    if (is_complex_with_double(form, arguments) && arguments[1].is(Container::kNumpyScalar)) {
      // Python's other complex operators raise where NumPy's do not.
      require_modelled(row.name == "add" || row.name == "sub" || row.name == "mul",
                       "Python's complex arithmetic");
      Value result = apply_numpy(row, form, arguments, setting);
      result.array->container = Container::kPythonScalar;
      return result;
    }
    const bool has_numpy = form == Form::kNumpy || any([](const Value& value) {
                             return !value.is(Container::kPythonScalar);
                           });
    return has_numpy ? apply_numpy(row, form, arguments, setting) : apply_python(row, arguments);
  }
  require_modelled(
      !setting.dialect.zero_dim_results_are_scalars || !is_complex_with_double(form, arguments),
      "a Python complex with what may be a NumPy scalar");
  const Arguments operands = arguments.first(row.parameters.size());
  Value result = apply_framework(row, form, operands, setting);
  if (form == Form::kOut) {
    const Value& out = arguments.back();
    require_modelled(out.array && result.array && out.array->dtype == result.array->dtype &&
                         out.array->shape == result.array->shape,
                     "a destination unlike the result");
    require_modelled(std::ranges::none_of(operands,
                                          [&](const Value& operand) {
                                            return operand.array &&
                                                   operand.array->storage == out.array->storage;
                                          }),
                     "a destination that is an operand too");
    return write_to(out, result, operands, setting);
  }
  if (form != Form::kInplace) return result;
  if (row.aliasing != Aliasing::kView) {
    // An index, mask or source must not change while it is read.
    require_modelled(
        row.family != "indexing" || std::ranges::none_of(operands.subspan(1),
                                                         [&](const Value& operand) {
                                                           return operand.array &&
                                                                  operand.array->storage ==
                                                                      operands[0].array->storage;
                                                         }),
        "a write that overlaps what it reads");
    return write_to(arguments[0], result, operands, setting);
  }
  check_writable(*arguments[0].array, setting);
  *arguments[0].array = *result.array;
  return arguments[0];
}

Value update(const Operator& row, const Value& x, const Value& y, const Setting& setting) {
  require_modelled(!x.is(Container::kNdarray), "an update of an ndarray");
  const std::array<Value, 2> operands = {x, y};
  const Value result = apply(row, Form::kOperator, operands, setting);
  return x.is_tensor() && setting.dialect.updates_in_place(row)
             ? write_to(x, result, operands, setting)
             : result;
}

}  // namespace tensorsift
