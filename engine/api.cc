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
  key.reserve(inputs.size());
  for (const Tensor& input : inputs) {
    const size_t first_use =
        std::ranges::find(inputs, input.state(), &Tensor::state) - inputs.begin();
    key.push_back({input.meta(), input.requires_gradient(), first_use});
  }
  return key;
}

struct Recording {
  std::shared_ptr<const legacy::Program> program;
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
  recording.program = std::make_shared<legacy::Program>(recorder.take_program());
  return recording;
}

}  // namespace

Tensors call(std::string_view name, std::span<const Argument> arguments) {
  const Operator& op = find_operator(name);
  const ArgumentList bound = op.bind(arguments);
  return Recorder::active() != nullptr ? autodiff::record_with_flags(op, bound)
                                       : autodiff::track(op, bound);
}

Tensor fresh(const Tensor& constant) {
  Recorder* recorder = Recorder::active();
  if (recorder == nullptr) return constant;
  recorder->note_literal(constant);
  const Argument arguments[] = {constant};
  return call("clone", arguments)[0];
}

Tensors StaticFunction::run(const Body& body, std::span<const Tensor> inputs, std::any& note) {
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
      return run(*found, feeds);
    }
    entries_.erase(found);
  }
  Recording recording = record(body, key);
  std::vector<std::pair<Tensor, Meta>> captured;
  captured.reserve(recording.program->constants.size());
  for (const auto& [name, tensor] : recording.program->constants) {
    captured.emplace_back(tensor, tensor.meta());
  }
  Entry entry{std::move(key), std::move(recording.program), note, std::move(captured)};
  if (recording.failure) {
    run(entry, feeds);
    std::rethrow_exception(recording.failure);
  }
  if (entries_.size() == kMostPrograms) entries_.erase(entries_.begin());
  return run(entries_.emplace_back(std::move(entry)), feeds);
}

Tensors StaticFunction::run(Entry& entry, const Tensors& feeds) const {
  if (!entry.compiled) entry.compiled.emplace(entry.recorded, options_);
  return entry.compiled->run(feeds);
}

void StaticFunction::set_options(ExecutionOptions options) {
  options_ = options;
  for (Entry& entry : entries_) entry.compiled.reset();
}

std::vector<std::string> StaticFunction::programs() const {
  std::vector<std::string> texts;
  texts.reserve(entries_.size());
  for (const Entry& entry : entries_) {
    if (entry.compiled) texts.push_back(entry.compiled->text());
  }
  return texts;
}

}  // namespace tensorsift::engine
