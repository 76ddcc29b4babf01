#include <algorithm>

#include "engine/program/ir.h"
#include "engine/program/selected_rows.h"

namespace tensorsift::engine::ir {
namespace {

bool admits(const Argument& declared, const Argument& inferred) {
  return declared.index() == inferred.index() &&
         std::ranges::equal(
             tensors_in(declared), tensors_in(inferred), [](const Tensor& a, const Tensor& b) {
               return a.meta().admits(b.meta()) && is_selected_rows(a) == is_selected_rows(b);
             });
}

void require(bool holds, std::string_view complaint) {
  if (!holds) fail(ErrorKind::kRuntime, "invalid program: " + std::string(complaint));
}

class Verifier {
 public:
  explicit Verifier(const Program& program) : program_(program), states_(program.types.size()) {}

  void verify() {
    for (uint32_t i = 0; i < program_.feeds.size(); ++i) define(Value{i});
    for (const auto& capture : program_.captured) define(capture.first);
    for (const Operation& operation : program_.operations) verify(operation);
    for (const Value output : program_.outputs) {
      use(output);
      require(is_dense(output), "an output is no dense tensor");
    }
  }

 private:
  enum class State : uint8_t { kUndefined, kVisible, kHidden };

  bool is_dense(Value value) const {
    return program_.is_tensor(value) && !is_selected_rows(std::get<Tensor>(program_.types[value]));
  }

  void define(Value value) {
    require(value < states_.size() && states_[value] == State::kUndefined,
            "a value is defined twice, or has no type");
    states_[value] = State::kVisible;
  }

  void use(Value value) const {
    require(value < states_.size() && states_[value] == State::kVisible,
            "a value is used where it is not defined");
  }

  void check_type(Value value, bool fits, const Argument& inferred) const {
    if (!fits)
      require(false, name_of(value) + " is declared " + type_text(program_.types[value]) +
                         " but is " + type_text(inferred));
  }

  void verify(const Operation& operation) {
    operation.for_each_value([this](Value value) { use(value); });
    if (operation.code == OpCode::kFused) {
      verify_fused(operation);
      return;
    }
    for (const Value result : operation.results) define(result);
    ArgumentList types = arguments_of(operation, program_.types);
    if (operation.code == OpCode::kApply) {
      verify_apply(operation, types);
      return;
    }
    require(operation.results.size() == 1, "wrong number of results");
    const Argument inferred = infer_builtin(operation.code, types);
    check_type(operation.results[0], admits(program_.types[operation.results[0]], inferred),
               inferred);
  }

  static Argument infer_builtin(OpCode code, Arguments types) {
    require(code == OpCode::kCombine || types.size() == 1, "wrong number of operands");
    if (code == OpCode::kConstant) return types[0];
    Tensors tensors;
    for (const Argument& type : types) {
      require(std::holds_alternative<Tensor>(type), "an operand is no tensor");
      tensors.push_back(std::get<Tensor>(type));
    }
    if (code == OpCode::kCombine) return tensors;
    require(is_selected_rows(tensors[0]), "to_dense takes SelectedRows");
    return Tensor::placeholder(tensors[0].meta());
  }

  void verify_apply(const Operation& operation, ArgumentList& types) const {
    const Definition& definition = *operation.definition;
    const Operator& op = *definition.op;
    require(types.size() == op.parameters.size(), "wrong number of operands");
    for (size_t i = 0; i < types.size(); ++i) {
      const bool is_operand = is_mutable_attribute(op.parameters[i], types[i]) ||
                              std::holds_alternative<Tensor>(types[i]) ||
                              std::holds_alternative<Tensors>(types[i]);
      if (is_operand != std::holds_alternative<Value>(operation.operands[i])) {
        require(false, op.name + " takes " + std::string(op.parameters[i].name) +
                           (is_operand ? " as an operand" : " as an attribute"));
      }
      require(op.parameters[i].kind != ParameterKind::kInts ||
                  !std::holds_alternative<int64_t>(types[i]),
              "an integer stands for a list");
    }
    require(definition.takes_selected_rows || !has_selected_rows(types),
            "an operator does not take SelectedRows");
    op.bind_in_place(types);
    const Metas inferred = infer_meta(definition, types);
    require(operation.results.size() == inferred.size(), "wrong number of results");
    const bool is_sparse = gives_selected_rows(definition, types);
    for (size_t i = 0; i < inferred.size(); ++i) {
      const Value result = operation.results[i];
      if (program_.is_tensor(result) && is_dense(result) != is_sparse &&
          program_.meta_of(result).admits(inferred[i]))
        continue;
      check_type(
          result, false,
          is_sparse ? selected_rows_placeholder(inferred[i]) : Tensor::placeholder(inferred[i]));
    }
  }

  // Only the operation's own results are visible after its body.
  void verify_fused(const Operation& fused) {
    std::vector<Value> visible;
    fused.for_each_value([&](Value value) { visible.push_back(value); });
    for (const Operation& inner : fused.body) {
      require(
          inner.code == OpCode::kApply && inner.definition->op->is_elementwise && !inner.writes(),
          "only elementwise operators can be fused");
      inner.for_each_value([&](Value value) {
        require(std::ranges::find(visible, value) != visible.end(),
                "a fused body reads an unlisted value");
      });
      verify(inner);
      visible.push_back(inner.results[0]);
      require(program_.meta_of(inner.results[0]).shape ==
                  program_.meta_of(fused.body[0].results[0]).shape,
              "a fused body has several shapes");
    }
    for (const Value result : fused.results) use(result);
    for (const Operation& inner : fused.body) states_[inner.results[0]] = State::kHidden;
    for (const Value result : fused.results) states_[result] = State::kVisible;
  }

  const Program& program_;
  std::vector<State> states_;
};

}  // namespace

void verify(const Program& program) { Verifier(program).verify(); }

}  // namespace tensorsift::engine::ir
