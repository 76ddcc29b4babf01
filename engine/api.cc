#include "engine/api.h"

#include <exception>

#include "engine/autodiff/compiled_program.h"
#include "engine/ops/operator.h"
#include "engine/program/recorder.h"

namespace tensorsift::engine {
namespace {

struct Recording {
  legacy::Program program;
  std::vector<Tensor> feeds;
  std::exception_ptr failure;
};

Recording record(const Body& body, std::span<const Tensor> inputs) {
  Recording recording;
  Recorder recorder;
  std::vector<Tensor> placeholders;
  for (const Tensor& input : inputs) placeholders.push_back(recorder.feed(input));
  try {
    for (const Tensor& output : body(placeholders)) recorder.fetch(output);
  } catch (...) {
    recording.failure = std::current_exception();
  }
  recording.program = recorder.take_program();
  recording.feeds = recorder.fed_tensors();
  return recording;
}

}  // namespace

std::vector<Tensor> call(std::string_view name, std::span<const Argument> arguments) {
  const Operator& op = find_operator(name);
  const std::vector<Argument> bound = op.bind(arguments);
  if (Recorder* recorder = Recorder::active()) return recorder->record(op, bound);
  return op.run(op.kernel_for(bound), bound);
}

std::vector<Tensor> run_static(const Body& body, std::span<const Tensor> inputs,
                               ExecutionOptions options) {
  if (Recorder::active() != nullptr) return body(inputs);  // Joins the enclosing program.
  const Recording recording = record(body, inputs);
  std::vector<Tensor> outputs = CompiledProgram(recording.program, options).run(recording.feeds);
  if (recording.failure) std::rethrow_exception(recording.failure);
  return outputs;
}

std::string print_static(const Body& body, std::span<const Tensor> inputs, Executor executor) {
  const Recording recording = record(body, inputs);
  if (recording.failure) std::rethrow_exception(recording.failure);
  return CompiledProgram(recording.program, {executor}).text();
}

}  // namespace tensorsift::engine
