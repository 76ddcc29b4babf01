#include "engine/api.h"

#include <algorithm>
#include <exception>

#include "engine/autodiff/tracking.h"
#include "engine/program/recorder.h"

namespace tensorsift::engine {
namespace {

constexpr size_t kMostPrograms = 32;  // Of one function.

using Key = std::vector<StaticFunction::Input>;

Key key_of(std::span<const Tensor> inputs) {
  Key key;
  for (const Tensor& input : inputs) {
    const size_t first_use =
        std::ranges::find(inputs, input.state(), &Tensor::state) - inputs.begin();
    key.push_back({input.meta(), input.requires_gradient(), first_use});
  }
  return key;
}

struct Recording {
  legacy::Program program;
  std::exception_ptr failure;
};

// The recorder sees nothing but the key, so a tensor that is both passed and captured is two
// things.
Recording record(const Body& body, const Key& key) {
  Recording recording;
  Recorder recorder;
  Tensors placeholders;
  for (const StaticFunction::Input& input : key) {
    const bool is_new = input.first_use == placeholders.size();
    placeholders.push_back(is_new ? recorder.feed(Tensor::placeholder(input.meta))
                                  : placeholders[input.first_use]);
    placeholders.back().state()->stop_gradient = !input.requires_gradient;
  }
  try {
    for (const Tensor& output : body(placeholders)) recorder.fetch(output);
  } catch (...) {
    recording.failure = std::current_exception();
  }
  recording.program = recorder.take_program();
  return recording;
}

}  // namespace

std::vector<Tensor> call(std::string_view name, std::span<const Argument> arguments) {
  const Operator& op = find_operator(name);
  const std::vector<Argument> bound = op.bind(arguments);
  return Recorder::active() != nullptr ? autodiff::record_with_flags(op, bound)
                                       : autodiff::track(op, bound);
}

std::vector<Tensor> StaticFunction::run(const Body& body, std::span<const Tensor> inputs,
                                        std::any& note) {
  if (Recorder::active() != nullptr) return body(inputs);  // Joins the enclosing program.
  Key key = key_of(inputs);
  Tensors feeds;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (key[i].first_use == i) feeds.push_back(inputs[i]);
  }
  if (const auto found = std::ranges::find(entries_, key, &Entry::key); found != entries_.end()) {
    const auto is_as_recorded = [](const auto& pair) { return pair.first.meta() == pair.second; };
    if (std::ranges::all_of(found->captured, is_as_recorded)) {
      note = found->note;
      return found->program.run(feeds);
    }
    entries_.erase(found);
  }
  Recording recording = record(body, key);
  std::vector<std::pair<Tensor, Meta>> captured;
  captured.reserve(recording.program.constants.size());
  for (const auto& [name, tensor] : recording.program.constants) {
    captured.emplace_back(tensor, tensor.meta());
  }
  CompiledProgram program(std::move(recording.program), options_);
  if (recording.failure) {
    program.run(feeds);
    std::rethrow_exception(recording.failure);
  }
  if (entries_.size() == kMostPrograms) entries_.erase(entries_.begin());
  entries_.push_back({std::move(key), std::move(program), note, std::move(captured)});
  return entries_.back().program.run(feeds);
}

std::vector<std::string> StaticFunction::programs() const {
  std::vector<std::string> texts;
  texts.reserve(entries_.size());
  for (const Entry& entry : entries_) texts.push_back(entry.program.text());
  return texts;
}

std::vector<Tensor> run_static(const Body& body, std::span<const Tensor> inputs,
                               ExecutionOptions options) {
  std::any note;
  return StaticFunction(options).run(body, inputs, note);
}

std::string print_static(const Body& body, std::span<const Tensor> inputs, Executor executor) {
  const Recording recording = record(body, key_of(inputs));
  if (recording.failure) std::rethrow_exception(recording.failure);
  return CompiledProgram(recording.program, {executor}).text();
}

}  // namespace tensorsift::engine
