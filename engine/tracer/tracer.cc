// `symbolic_translate`: finds a cached trace whose guard passes, or makes one, and runs it.
#include "engine/tracer/tracer.h"

#include <deque>
#include <map>
#include <memory>

#include "engine/tracer/graph.h"
#include "engine/tracer/simulator.h"

namespace tensorsift::engine::tracer {
namespace {

constexpr size_t kMaxTraces = 128;
constexpr size_t kMaxTracesPerFunction = 20;
constexpr size_t kMaxReasons = 256;

struct Trace {
  py::object function;
  Guard guard;
  std::optional<Graph> graph;
  std::string fallback_reason;  // If there is no graph.
  py::object exception;         // Raised after the graph has run.
};

// Exceptions are kept as they are, so one that mentions a shadow would let it escape.
py::object uncaught(const py::error_already_set& error) {
  for (const py::handle argument : error.value().attr("args")) {
    if (kind_of(argument) != Kind::kConstant) throw Unsupported("an exception that holds objects");
  }
  return error.value();
}

Inputs make_trace(const Call& call, Trace& trace) {
  Recorder recorder;
  Variables variables(call, recorder);
  try {
    py::object result = py::none();
    try {
      result = Simulator(variables, recorder).simulate_call();
    } catch (const py::error_already_set& error) {
      trace.exception = uncaught(error);
    }
    trace.graph.emplace(result, variables, recorder);
  } catch (const Unsupported& unsupported) {
    trace.fallback_reason = unsupported.what();
    trace.exception = py::object();
  }
  trace.function = call.function;
  trace.guard = variables.guard();
  return variables.inputs();
}

class Tracer {
 public:
  py::object run(const Call& call) {
    if (Recorder::active() != nullptr) return run_eagerly(call);  // Joins the enclosing program.
    if (!PyFunction_Check(call.function.ptr())) return fall_back(call, "not a Python function");
    for (size_t i = traces_.size(); i-- > 0;) {
      if (!traces_[i]->function.is(call.function)) continue;
      const std::shared_ptr<const Trace> trace = traces_[i];  // Running it may evict it.
      if (const std::optional<Inputs> inputs = trace->guard.check(call)) {
        ++cache_hits_;
        return run_trace(*trace, call, *inputs);
      }
    }
    const auto trace = std::make_shared<Trace>();
    const Inputs inputs = make_trace(call, *trace);
    graphs_ += trace->graph.has_value();
    if (!trace->exception) remember(trace);  // An exception object serves only once.
    return run_trace(*trace, call, inputs);
  }

  py::dict counts() const {
    return py::dict(py::arg("graphs") = graphs_, py::arg("graph_runs") = graph_runs_,
                    py::arg("cache_hits") = cache_hits_, py::arg("fallbacks") = fallbacks_,
                    py::arg("cached") = traces_.size());
  }

  py::dict fallback_reasons() const {
    py::dict reasons;
    for (const auto& [reason, count] : reasons_) reasons[py::str(reason)] = count;
    return reasons;
  }

  py::list programs() const {
    py::list texts;
    for (const auto& trace : traces_) {
      if (trace->graph) texts.append(ir::to_string(trace->graph->program()));
    }
    return texts;
  }

 private:
  static py::object run_eagerly(const Call& call) {
    return checked(PyObject_Call(call.function.ptr(), call.args.ptr(), call.kwargs.ptr()));
  }

  py::object fall_back(const Call& call, const std::string& reason) {
    ++fallbacks_;
    ++reasons_[reasons_.size() < kMaxReasons || reasons_.contains(reason) ? reason : "other"];
    return run_eagerly(call);
  }

  py::object run_trace(const Trace& trace, const Call& call, const Inputs& inputs) {
    if (!trace.graph) return fall_back(call, trace.fallback_reason);
    ++graph_runs_;
    py::object result = trace.graph->run(inputs);
    if (!trace.exception) return result;
    py::set_error(py::type::handle_of(trace.exception), trace.exception);
    throw py::error_already_set();
  }

  // Evicts the function's oldest trace if it has too many, or else the oldest of all.
  void remember(const std::shared_ptr<const Trace>& trace) {
    traces_.push_back(trace);
    const auto same_function = [&](const auto& other) {
      return other->function.is(trace->function);
    };
    const bool crowded = std::ranges::count_if(traces_, same_function) > kMaxTracesPerFunction;
    if (!crowded && traces_.size() <= kMaxTraces) return;
    const auto oldest = crowded ? std::ranges::find_if(traces_, same_function) : traces_.begin();
    // Released only after the erase, since that may run finalizers which call back in.
    const std::shared_ptr<const Trace> evicted = std::move(*oldest);
    traces_.erase(oldest);
  }

  std::deque<std::shared_ptr<const Trace>> traces_;
  std::map<std::string, size_t> reasons_;
  size_t graphs_ = 0;
  size_t graph_runs_ = 0;
  size_t cache_hits_ = 0;
  size_t fallbacks_ = 0;
};

// Never destroyed: its objects may not be released once the interpreter is gone.
Tracer& the_tracer() {
  static auto* const tracer = new Tracer;
  return *tracer;
}

py::cpp_function symbolic_translate(const py::function& function) {
  return py::cpp_function([function = function](const py::args& args, const py::kwargs& kwargs) {
    return the_tracer().run({function, args, kwargs});
  });
}

}  // namespace

void bind_tracer(py::module_& module) {
  load_opcodes();
  register_pure_functions(module);
  module.def("symbolic_translate", symbolic_translate, py::arg("f"));
  module.def("tracer_counts", [] { return the_tracer().counts(); });
  module.def("tracer_fallback_reasons", [] { return the_tracer().fallback_reasons(); });
  module.def("traced_programs", [] { return the_tracer().programs(); });
  module.def("reset_tracer", [] { const Tracer discarded = std::exchange(the_tracer(), {}); });
}

}  // namespace tensorsift::engine::tracer
