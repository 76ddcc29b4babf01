// Small programs for tests, and all that a caller can observe of running them.
#pragma once

#include <map>
#include <string>

#include "engine/api.h"
#include "engine/core/elements.h"
#include "engine/ops/random.h"
#include "engine/program/recorder.h"

namespace tensorsift::engine::test {

using Inputs = std::span<const Tensor>;

inline Tensors all_of(std::string_view name, std::initializer_list<Argument> arguments) {
  return call(name, arguments);
}
inline Tensor op(std::string_view name, std::initializer_list<Argument> arguments) {
  return all_of(name, arguments)[0];
}

inline Tensor values(DType dtype, const std::vector<double>& elements) {
  return make_tensor({dtype, {std::ssize(elements)}}, elements);
}
inline Tensor floats(const std::vector<double>& elements) {
  return values(DType::kFloat32, elements);
}
inline Tensor ints(const std::vector<double>& elements) { return values(DType::kInt64, elements); }

// 1, 2, 3 and so on.
inline Tensor ramp(DType dtype, const Shape& shape) {
  std::vector<int64_t> elements(element_count(shape));
  for (size_t i = 0; i < elements.size(); ++i) elements[i] = i + 1;
  return make_tensor({dtype, shape}, elements);
}

inline legacy::Program record(const Body& body, Inputs inputs) {
  Recorder recorder;
  Tensors placeholders;
  for (const Tensor& input : inputs) placeholders.push_back(recorder.feed(input));
  for (const Tensor& output : body(placeholders)) recorder.fetch(output);
  return recorder.take_program();
}

inline Tensors run_static(const Body& body, Inputs inputs, Executor executor) {
  std::any note;
  return StaticFunction({executor}).run(body, inputs, note);
}

// Two calls on copies of `inputs`: results, inputs afterwards, shared storage and errors.
inline std::string observe(const Body& function, Inputs inputs) {
  std::string text;
  for (const uint64_t number : {1, 2}) {
    Tensors tensors;
    for (const Tensor& input : inputs) tensors.push_back(copy_as(input, input.dtype()));
    seed(number);
    try {
      for (const Tensor& output : function(Tensors(tensors))) tensors.push_back(output);
    } catch (const Error& error) {
      text += std::string(error.python_class()) + "\n";
    }
    std::map<const void*, size_t> storages;
    for (const Tensor& tensor : tensors) {
      text += to_string(tensor.meta()) + " in " +
              std::to_string(storages.emplace(tensor.storage_id(), storages.size()).first->second);
      for (const double element : load<double>(tensor)) text += " " + to_string(Argument(element));
      text += "\n";
    }
  }
  return text;
}

// The program is compiled once, in the first call.
inline std::string observe(const Body& body, Inputs inputs, ExecutionOptions options) {
  std::optional<Executable> executable;
  return observe(
      [&](Inputs feeds) {
        if (!executable) executable.emplace(record(body, feeds), options);
        return executable->run(feeds);
      },
      inputs);
}

}  // namespace tensorsift::engine::test
