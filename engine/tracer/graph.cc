#include "engine/tracer/graph.h"

#include "engine/faults/tracer.h"
#include "engine/tracer/stand_in.h"

namespace tensorsift::engine::tracer {

Graph::Graph(Frame end, const Liveness& liveness, const Variables& variables, Recorder& recorder)
    : shadows_(variables.shadows()), end_(std::move(end)) {
  for (size_t slot = 0; slot < end_.locals.size() && !end_.result; ++slot) {
    // A foreign object is kept even if it is dead, as releasing it early might have effects.
    if (liveness.is_live(slot, end_.next) || is_stand_in(end_.locals[slot])) {
      kept_locals_.push_back(slot);
    }
  }
  // A rehearsal of `run` on the shadows themselves finds the tensors that must be fetched.
  Rebuilder rehearsal([&](py::handle placeholder) {
    fetched_.push_back(borrow(placeholder));
    recorder.fetch(unwrap_tensor(placeholder));
  });
  for (const Shadow& shadow : shadows_) {
    rehearsal.substitute(shadow.value, shadow.value);
    if (is_tensor_object(shadow.value)) fed_inputs_.push_back(shadow.input);
    if (shadow.changed()) changed_.push_back(shadow);
  }
  for (const Shadow& shadow : changed_)
    rehearsal.refill(py::type::of(shadow.value)(), shadow.value);
  for (const Variable& variable : variables.all()) {
    if (!variable.written) continue;
    written_.push_back(variable);
    rehearsal.rebuild(variable.value);
  }
  Frame rehearsed{.locals = std::vector<py::object>(end_.locals.size())};
  rebuild_frame(rehearsal, rehearsed);
}

void Graph::compile(legacy::Program program, ExecutionOptions options) {
  if (program.operations.empty()) return;
  program_.emplace(std::make_shared<legacy::Program>(std::move(program)), options);
}

void Graph::rebuild_frame(Rebuilder& rebuilder, Frame& frame) const {
  frame.result = rebuilder.rebuild(end_.result);
  if (frame.result) return;
  for (const size_t slot : kept_locals_) {
    if (faults::kResumeWithStaleLocal.is_on() && frame.locals[slot] &&
        is_tensor_object(frame.locals[slot])) {
      continue;
    }
    frame.locals[slot] = rebuilder.rebuild(end_.locals[slot]);
  }
  frame.stack.clear();
  for (const py::object& value : end_.stack) frame.push(rebuilder.rebuild(value));
  frame.handled_exception = rebuilder.rebuild(end_.handled_exception);
  frame.next = end_.next;
}

void Graph::run(const Inputs& inputs, Frame& frame) const {
  Rebuilder rebuilder;
  for (const Shadow& shadow : shadows_)
    rebuilder.substitute(shadow.value, inputs.object(shadow.input));
  if (program_) {
    Tensors feeds;
    for (const size_t input : fed_inputs_) feeds.push_back(unwrap_tensor(inputs.object(input)));
    // The simulator lets nothing that may fail here follow a side effect or stand inside `try`, so
    // neither a write nor a handler is owed if it does.
    const Tensors outputs = program_->run(feeds);
    for (size_t i = 0; i < outputs.size(); ++i) rebuilder.substitute(fetched_[i], wrap(outputs[i]));
  }
  for (const Shadow& shadow : changed_) rebuilder.refill(inputs.object(shadow.input), shadow.value);
  for (const Variable& variable : written_) {
    variable.tracker.store(inputs, rebuilder.rebuild(variable.value));
  }
  rebuild_frame(rebuilder, frame);
}

}  // namespace tensorsift::engine::tracer
