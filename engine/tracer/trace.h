// One stretch of a function, from its start or a resume point to a return or a graph break.
#pragma once

#include <string>

#include "engine/tracer/graph.h"

namespace tensorsift::engine::tracer {

struct Trace {
  ExecutionOptions options;
  Guard guard;
  std::optional<Graph> graph;
  std::string break_reason;  // Unless it returns.
};

// Simulates the real `frame` from where it stands, leaving it unchanged. Gives the inputs for the
// trace's first run.
Inputs make_trace(const Frame& frame, const Code& code, const Liveness& liveness, Trace& trace);

// What is guarded, the program, the side effects, and how it ends.
std::string describe(const Trace& trace, const Code& code, const Liveness& liveness, size_t start);

}  // namespace tensorsift::engine::tracer
