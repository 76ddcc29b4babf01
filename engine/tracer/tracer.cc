// `symbolic_translate`: runs a call as traces, with one real instruction between each and the next.
#include "engine/tracer/tracer.h"

#include <map>
#include <memory>
#include <utility>

#include "engine/bindings/static_function.h"
#include "engine/core/error.h"
#include "engine/faults/tracer.h"
#include "engine/tracer/cache.h"
#include "engine/tracer/interpreter.h"
#include "engine/tracer/stand_in.h"

namespace tensorsift::engine::tracer {
namespace {

// A function called at a break is traced in turn, on the C++ stack.
constexpr size_t kMaxNestedBreaks = 16;

class Reasons {
 public:
  void note(const std::string& reason) {
    ++total_;
    ++counts_[counts_.size() < kMaxReasons || counts_.contains(reason) ? reason : "other"];
  }
  size_t total() const { return total_; }
  py::dict to_dict() const {
    py::dict reasons;
    for (const auto& [reason, count] : counts_) reasons[py::str(reason)] = count;
    return reasons;
  }

 private:
  static constexpr size_t kMaxReasons = 256;

  std::map<std::string, size_t> counts_;
  size_t total_ = 0;
};

struct State {
  Cache cache;
  Reasons breaks, fallbacks;
  size_t graphs = 0, graph_runs = 0, cache_hits = 0;
};

// Never destroyed: its objects may not be released once the interpreter is gone.
State& state() {
  static auto* const shared = new State;
  return *shared;
}

// Makes a frame's handled exception the interpreter's, for callees and for `__context__`.
class HandledExceptionScope {
 public:
  explicit HandledExceptionScope(const py::object& exception) : is_active_(!exception.is_none()) {
    if (!is_active_) return;
    before_ = py::reinterpret_steal<py::object>(PyErr_GetHandledException());
    PyErr_SetHandledException(exception.ptr());
  }
  HandledExceptionScope(const HandledExceptionScope&) = delete;
  HandledExceptionScope& operator=(const HandledExceptionScope&) = delete;
  ~HandledExceptionScope() {
    if (is_active_) PyErr_SetHandledException(before_.ptr());
  }

 private:
  bool is_active_;
  py::object before_;
};

class Runner : public Interpreter {
 public:
  Runner(ExecutionOptions options, size_t depth) : options_(options), depth_(depth) {}

  py::object run(const Call& call) {
    if (Recorder::active() != nullptr) return call.run();  // Joins the enclosing program.
    if (PyMethod_Check(call.function.ptr())) {
      const py::tuple receiver = py::make_tuple(call.function.attr("__self__"));
      return run({call.function.attr("__func__"), receiver + call.args, call.kwargs});
    }
    if (!PyFunction_Check(call.function.ptr())) return fall_back(call, "not a Python function");
    if (depth_ > kMaxNestedBreaks) return fall_back(call, "graph breaks nested too deeply");
    const auto cached = state().cache.entry_for(PyFunction_GET_CODE(call.function.ptr()));
    if (!cached->code.fallback_reason.empty()) return fall_back(call, cached->code.fallback_reason);
    std::optional<Frame> frame =
        make_frame(call, cached->code,
                   [&](const char* name) -> py::object { return call.function.attr(name); });
    if (!frame) return fall_back(call, "arguments that do not fit the parameters");

    for (size_t resume_point = 0; !frame->result;) {
      checked(PyErr_CheckSignals());
      const std::shared_ptr<const Trace> trace = run_trace(*frame, *cached, resume_point);
      if (frame->result) break;
      if (faults::kResumeWithoutProgress.is_on() && resume_point != 0 && !trace->graph->program()) {
        resume_point = frame->next;
        continue;
      }
      state().breaks.note(trace->break_reason);
      const size_t following = frame->next + 1;
      run_instruction(*frame, cached->code);
      resume_point = faults::kResumeInWrongBranch.is_on() ? following : frame->next;
    }
    return frame->result;
  }

 private:
  static py::object fall_back(const Call& call, const std::string& reason) {
    state().fallbacks.note(reason);
    return call.run();
  }

  std::shared_ptr<const Trace> run_trace(Frame& frame, CachedCode& cached, size_t resume_point) {
    std::shared_ptr<const Trace> trace;
    std::optional<Inputs> inputs;
    const auto& candidates = cached.traces[resume_point];
    for (size_t i = candidates.size(); i-- > 0 && !inputs;) {
      trace = candidates[i];
      if (trace->options.executor == options_.executor &&
          trace->options.passes == options_.passes) {
        inputs = trace->guard.check(frame, cached.liveness);
      }
    }
    if (inputs) {
      ++state().cache_hits;
    } else {
      const auto made = std::make_shared<Trace>(Trace{options_});
      inputs = make_trace(frame, cached.code, cached.liveness, *made);
      state().graphs += made->graph->program().has_value();
      cached.remember(resume_point, trace = made);
    }
    state().graph_runs += trace->graph->program().has_value();
    trace->graph->run(*inputs, frame);
    return trace;
  }

  void run_instruction(Frame& frame, const Code& code) {
    const Instruction& instruction = code.instructions[frame.next++];
    try {
      const HandledExceptionScope scope(frame.handled_exception);
      execute(frame, code, instruction);
    } catch (const py::error_already_set& error) {
      if (!instruction.handler || faults::kBreakSkipsHandler.is_on()) throw;
      if (error.trace()) PyException_SetTraceback(error.value().ptr(), error.trace().ptr());
      frame.enter_handler(*instruction.handler, error.value());
    }
  }

  py::object call(const Frame& /*caller*/, const Call& call) override {
    if (!PyFunction_Check(call.function.ptr())) return call.run();
    try {
      return Runner(options_, depth_ + 1).run(call);
    } catch (const Error& error) {  // From the callee's program; the caller may have a handler.
      set_python_error(error);
      throw py::error_already_set();
    }
  }

  ExecutionOptions options_;
  size_t depth_;
};

py::object symbolic_translate(const py::function& function, const std::string& executor,
                              py::handle passes) {
  const ExecutionOptions options = execution_options(executor, passes);
  const py::cpp_function traced(
      [function = function, options](const py::args& args, const py::kwargs& kwargs) {
        return Runner(options, 0).run({function, args, kwargs});
      });
  return checked(PyInstanceMethod_New(traced.ptr()));  // In a class, it binds as a function does.
}

py::dict tracer_counts() {
  size_t cached = 0;
  state().cache.for_each([&](const CachedCode&, size_t, const Trace&) { ++cached; });
  py::dict counts;
  counts["graphs"] = state().graphs;
  counts["graph_runs"] = state().graph_runs;
  counts["breaks"] = state().breaks.total();
  counts["cache_hits"] = state().cache_hits;
  counts["fallbacks"] = state().fallbacks.total();
  counts["cached"] = cached;
  return counts;
}

py::list traced_programs() {
  py::list texts;
  state().cache.for_each([&](const CachedCode&, size_t, const Trace& trace) {
    if (trace.graph->program()) texts.append(trace.graph->program()->text());
  });
  return texts;
}

std::string describe_traces() {
  std::string text;
  state().cache.for_each([&](const CachedCode& cached, size_t start, const Trace& trace) {
    text += (text.empty() ? "" : "\n") + describe(trace, cached.code, cached.liveness, start);
  });
  return text;
}

}  // namespace

void bind_tracer(py::module_& module) {
  load_opcodes();
  define_stand_in_class();
  register_pure_functions(module);
  module.def("symbolic_translate", symbolic_translate, py::arg("f"), py::arg("executor") = "ir",
             py::arg("passes") = py::none());
  module.def("tracer_counts", tracer_counts);
  module.def("tracer_break_reasons", [] { return state().breaks.to_dict(); });
  module.def("tracer_fallback_reasons", [] { return state().fallbacks.to_dict(); });
  module.def("traced_programs", traced_programs);
  module.def("describe_traces", describe_traces);
  module.def("reset_tracer", [] { const State discarded = std::exchange(state(), {}); });
}

}  // namespace tensorsift::engine::tracer
