#pragma once

#include <string>
#include <unordered_map>

#include "engine/program/legacy.h"

namespace tensorsift::engine {

// While one is alive, `call` on its thread appends to a legacy program instead of computing.
class Recorder {
 public:
  Recorder();
  ~Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  static Recorder* active();

  // The placeholder for an input. One tensor is fed once, however often it is passed.
  Tensor feed(const Tensor& input);
  // Notes that nothing but the program holds this tensor or writes to it, so that it may be folded.
  void note_literal(const Tensor& constant);
  Tensors record(const Operator& op, Arguments bound);
  void fetch(const Tensor& tensor);

  legacy::Program take_program() { return std::move(program_); }

  // How many recorded operations could still fail when they run, for reasons meta does not show.
  size_t fallible_operations() const { return fallible_operations_; }

  // Noted apart from the error it causes, which the code that asked might swallow.
  void note_data_request() { data_requested_ = true; }
  bool data_requested() const { return data_requested_; }

 private:
  struct Binding {
    Tensor key;  // Held so that its address is not reused.
    Tensor placeholder;
    std::string name;
    legacy::Kind kind;
  };

  // Puts the argument in a slot or an attribute, and gives it with placeholders for its tensors.
  Argument connect(const Argument& argument, const LegacyNames& names,
                   legacy::Operation& operation);
  legacy::Variable declare(const Definition& definition, Arguments symbolic, const Meta& meta);
  const Binding& bind(const Tensor& tensor, const std::string& name,
                      legacy::Kind kind = legacy::Kind::kDense);
  // A real tensor that was never fed becomes a constant.
  const Binding& binding_of(const Tensor& tensor);

  Recorder* enclosing_;
  legacy::Program program_;
  std::unordered_map<const TensorState*, Binding> bindings_;
  size_t fallible_operations_ = 0;
  bool may_overlap_ = false;  // Placeholders have no strides, so one flag covers them all.
  bool data_requested_ = false;
};

}  // namespace tensorsift::engine
