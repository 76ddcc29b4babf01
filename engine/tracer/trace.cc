#include "engine/tracer/trace.h"

#include "engine/tracer/simulator.h"

namespace tensorsift::engine::tracer {
namespace {

struct Recording {
  legacy::Program program;
  Inputs inputs;
};

// Either completes all of `trace` but its program, or moves `stop` to an earlier step. Step 0
// cannot fail, as every value is then an input.
std::optional<Recording> try_record(const Frame& real, const Code& code, const Liveness& liveness,
                                    Stop& stop, Trace& trace) {
  Recorder recorder;
  Variables variables(recorder);
  Simulator simulator(variables, recorder);
  Frame frame = variables.enter(real, liveness);
  if (!simulator.run_until(frame, code, stop)) return std::nullopt;
  try {
    trace.graph.emplace(std::move(frame), liveness, variables, recorder);
  } catch (const CannotRebuild& error) {
    stop = {simulator.step_before(error.object), error.what()};
    return std::nullopt;
  }
  trace.guard = variables.guard();
  trace.break_reason = stop.reason;
  return Recording{recorder.take_program(), variables.take_inputs()};
}

std::string line_of(const Code& code, size_t instruction) {
  const int offset = 2 * code.instructions[instruction].code_unit;
  return "line " + std::to_string(PyCode_Addr2Line(
                       reinterpret_cast<PyCodeObject*>(code.object.ptr()), offset));
}

}  // namespace

Inputs make_trace(const Frame& frame, const Code& code, const Liveness& liveness, Trace& trace) {
  Stop stop;
  std::optional<Recording> recording;
  while (!recording) recording = try_record(frame, code, liveness, stop, trace);
  trace.graph->compile(std::move(recording->program), trace.options);
  return std::move(recording->inputs);
}

std::string describe(const Trace& trace, const Code& code, const Liveness& liveness, size_t start) {
  const Graph& graph = *trace.graph;
  std::string guarded, replayed;
  const auto list = [](std::string& text, const std::string& item) {
    text += (text.empty() ? "" : ", ") + item;
  };
  for (size_t slot = 0; slot < code.local_count(); ++slot) {
    if (liveness.is_live(slot, start)) list(guarded, code.local_name(slot).cast<std::string>());
  }
  for (const Tracker& tracker : trace.guard.trackers) list(guarded, tracker.name());
  for (const Shadow& shadow : graph.changed()) {
    list(replayed, shadow.is_attributes ? "attributes" : "a " + type_name(shadow.value));
  }
  for (const Variable& variable : graph.written()) list(replayed, variable.tracker.name());

  std::string text = py::handle(code.raw()->co_qualname).cast<std::string>() +
                     (start == 0 ? "" : ", resumed at " + line_of(code, start)) + "\n";
  if (!guarded.empty()) text += "guards " + guarded + "\n";
  if (graph.program()) text += graph.program()->text();
  if (!replayed.empty()) text += "writes " + replayed + "\n";
  if (graph.end().result) return text + "returns\n";
  return text + "breaks at " + line_of(code, graph.end().next) + ": " + trace.break_reason + "\n";
}

}  // namespace tensorsift::engine::tracer
