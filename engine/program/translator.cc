#include "engine/program/translator.h"

#include <algorithm>

#include "engine/faults/programs.h"
#include "engine/program/selected_rows.h"

namespace tensorsift::engine {
namespace {

using ir::Operand;
using ir::Value;
using ir::Values;
using Operands = std::vector<Operand>;

Argument through_float32(const Argument& scalar) {
  if (const auto* real = std::get_if<double>(&scalar)) return double{static_cast<float>(*real)};
  const auto* integer = std::get_if<int64_t>(&scalar);
  if (integer == nullptr) return scalar;
  return static_cast<int64_t>(std::min(static_cast<float>(*integer), 0x1.fffffep62F));
}

class Translator {
 public:
  ir::Program translate(const legacy::Program& source) && {
    target_.feeds = source.feeds;
    const size_t names = source.feeds.size() + source.constants.size() + source.temporaries.size();
    variables_.reserve(names);
    // Most operations come with a constant.
    target_.operations.reserve(2 * source.operations.size());
    target_.types.reserve(names + source.operations.size());
    for (legacy::Variable& feed : target_.feeds) {
      if (faults::kFeedDeclaredFloat32.is_on() && feed.meta.dtype == DType::kFloat64) {
        feed.meta.dtype = DType::kFloat32;
      }
      variables_[feed.name].latest = target_.add_value(Tensor::placeholder(feed.meta));
    }
    for (const auto& [name, tensor] : source.constants) {
      if (source.literals.contains(name)) {
        variables_[name].latest = append(target_.constant(tensor))[0];
      } else {
        const Value value = target_.add_value(Tensor::placeholder(tensor.meta()));
        variables_[name].latest = target_.captured.emplace_back(value, tensor).first;
      }
    }
    for (const legacy::Variable& variable : source.temporaries)
      variables_[variable.name].declared = &variable;
    for (const legacy::Operation& operation : source.operations) translate(operation);
    for (const std::string& name : source.fetches) target_.outputs.push_back(read(name, false));
    return std::move(target_);
  }

 private:
  struct Variable {
    const legacy::Variable* declared = nullptr;  // Of a temporary.
    std::optional<Value> latest;
  };

  // For the operators whose new form is not just their old one under other names.
  using Handler = Values (Translator::*)(const Definition&, Operands, const Metas&);

  static Handler handler_of(const Definition& definition) {
    if (definition.is("uniform") || definition.is("uniform_random_batch_size_like"))
      return &Translator::emit_uniform;
    if (definition.is("accumulate")) return &Translator::emit_accumulate;
    return &Translator::emit;
  }

  void translate(const legacy::Operation& source) {
    const Definition& definition = legacy::definition_of(source);
    if (faults::kPixelUnshuffleLacksDefinition.is_on() && definition.is("pixel_unshuffle")) {
      fail(ErrorKind::kRuntime,
           "legacy operator " + std::string(source.type) + " has no definition in the IR");
    }
    Operands operands;
    operands.reserve(definition.inputs.size());
    for (size_t i = 0; i < definition.inputs.size(); ++i)
      operands.push_back(operand_of(source, definition, i));
    if (faults::kOverwrittenVariableGetsNewBuffer.is_on() &&
        definition.op->mutation == Mutation::kData &&
        variables_[source.outputs[0]].declared != nullptr) {
      operands[0] = emit(definition_of("clone"), {operands[0]})[0];
    }
    const Values results =
        (this->*handler_of(definition))(definition, std::move(operands), declared_types(source));
    for (size_t i = 0; i < source.outputs.size(); ++i)
      variables_[source.outputs[i]].latest = results[i];
  }

  // The latest value of a variable, which from here on is dense unless the reader takes it as it
  // is.
  Value read(const std::string& name, bool takes_selected_rows) {
    std::optional<Value>& latest = variables_[name].latest;
    if (!latest) fail(ErrorKind::kRuntime, "variable " + name + " has no value");
    if (!takes_selected_rows && is_selected_rows(std::get<Tensor>(target_.types[*latest]))) {
      const Value dense = target_.add_value(Tensor::placeholder(target_.meta_of(*latest)));
      latest = append({.code = ir::OpCode::kToDense, .operands = {*latest}, .results = {dense}})[0];
    }
    return *latest;
  }

  // A tensor in a slot overrides the attribute for the same parameter.
  Operand operand_of(const legacy::Operation& source, const Definition& definition,
                     size_t position) {
    const LegacyNames& names = definition.inputs[position];
    const Parameter& parameter = definition.op->parameters[position];
    if (const legacy::Slot* single = source.slot(names.slot)) {
      if (faults::kRepeatsTensorIgnored.is_on() && single->name == "RepeatsTensor")
        return Argument(int64_t{1});
      return read(single->variables[0], definition.takes_selected_rows);
    }
    if (const legacy::Slot* list = source.slot(names.list_slot)) {
      Operands items;
      for (const std::string& name : list->variables)
        items.emplace_back(read(name, definition.takes_selected_rows));
      return combine(std::move(items));
    }
    if (faults::kExponentialLosesLambda.is_on() && names.attribute == "lambda") {
      return source.attribute(parameter.name, parameter);
    }
    return source.attribute(names.attribute, parameter);
  }

  // None if they must be inferred: a declaration describes only the first write to its variable.
  Metas declared_types(const legacy::Operation& source) {
    Metas types;
    for (const std::string& name : source.outputs) {
      const Variable& variable = variables_[name];
      if (variable.declared == nullptr || variable.latest) return {};
      const bool is_raw = variable.declared->kind == legacy::Kind::kRaw;
      if (is_raw && !faults::kRawDeclarationTakenAsDType.is_on()) return {};
      types.push_back(variable.declared->meta);
    }
    return types;
  }

  const Values& append(ir::Operation operation) {
    return target_.operations.emplace_back(std::move(operation)).results;
  }

  Value combine(Operands items) {
    Tensors types;
    for (const Operand& item : items)
      types.push_back(std::get<Tensor>(target_.types[std::get<Value>(item)]));
    return append({.code = ir::OpCode::kCombine,
                   .operands = std::move(items),
                   .results = {target_.add_value(std::move(types))}})[0];
  }

  // Inserts a constant for each mutable attribute that no tensor supplied.
  Values emit(const Definition& definition, Operands operands, const Metas& declared = {}) {
    const Operator& op = *definition.op;
    for (size_t i = 0; i < operands.size(); ++i) {
      const auto* attribute = std::get_if<Argument>(&operands[i]);
      if (attribute == nullptr || !is_mutable_attribute(op.parameters[i], *attribute)) continue;
      if (faults::kFrobeniusNormAxisStaysAttribute.is_on() && definition.is("frobenius_norm"))
        continue;
      const bool narrows = faults::kInsertedScalarsAreFloat32.is_on();
      operands[i] = append(target_.constant(narrows ? through_float32(*attribute) : *attribute))[0];
    }
    ir::Operation operation{.definition = &definition, .operands = std::move(operands)};
    const ArgumentList types = ir::arguments_of(operation, target_.types);
    const bool is_sparse = gives_selected_rows(definition, types);
    for (const Meta& meta :
         declared.empty() ? ir::infer_meta(definition, op.bind(types)) : declared) {
      operation.results.push_back(target_.add_value(is_sparse ? selected_rows_placeholder(meta)
                                                              : Tensor::placeholder(meta)));
    }
    if (faults::kImagHasExtraOutput.is_on() && definition.is("imag")) {
      operation.results.push_back(target_.add_value(types[0]));
    }
    return append(std::move(operation));
  }

  // The kernel is left to draw only: where the shape is known, the diagonal is a strided write.
  Values emit_uniform(const Definition& definition, Operands operands, const Metas& declared) {
    const size_t first = definition.position_of("diag_num");
    const auto* count = std::get_if<int64_t>(std::get_if<Argument>(&operands[first]));
    const auto* gap = std::get_if<int64_t>(std::get_if<Argument>(&operands[first + 1]));
    const int64_t size =
        !declared.empty() && declared[0].is_static() ? element_count(declared[0].shape) : 0;
    if (count == nullptr || gap == nullptr || *count <= 0 || *gap < 0 || *gap >= size ||
        *count - 1 > (size - 1) / (*gap + 1)) {
      return emit(definition, std::move(operands), declared);
    }
    const Index diagonal = {Slice{0, (*count - 1) * (*gap + 1) + 1, *gap + 1}};
    const Operand value = operands[first + 2];
    operands[first] = Argument(int64_t{0});
    Values drawn = emit(definition, std::move(operands), declared);
    const Value flat = emit(definition_of("reshape"), {drawn[0], Argument(Shape{size})})[0];
    emit(definition_of("setitem"), {flat, Argument(diagonal), value});
    return drawn;
  }

  // Out of place, it is `add_n` of one longer list.
  Values emit_accumulate(const Definition& definition, Operands operands, const Metas& declared) {
    const auto* list = std::get_if<Value>(&operands[1]);
    if (list == nullptr || !std::holds_alternative<Value>(operands[0]))
      return emit(definition, std::move(operands), declared);
    Operands items = std::move(target_.operations.back().operands);  // The list's `combine`.
    target_.operations.pop_back();
    items.insert(items.begin(), operands[0]);
    return emit(definition_of("add_n"), {combine(std::move(items))}, declared);
  }

  ir::Program target_;
  NameMap<Variable> variables_;
};

}  // namespace

ir::Program translate(const legacy::Program& program) {
  ir::Program translated = Translator().translate(program);
  ir::verify(translated);
  return translated;
}

}  // namespace tensorsift::engine
