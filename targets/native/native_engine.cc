#include "targets/native/native_engine.h"

#include <algorithm>

#include "engine/api.h"
#include "engine/core/elements.h"
#include "engine/device.h"
#include "engine/ops/random.h"
#include "targets/native/native_interpreter.h"

namespace tensorsift {
namespace native {

// A program, and what its stages can share.
struct Session {
  struct Reading {
    std::string bits;
    Value value;
  };

  explicit Session(const Case& program);

  const Case& program;
  std::vector<Nest> literals;  // Of each call, with None for the other arguments. Never written.
  engine::StaticFunction function{{}};
  std::vector<Reading> readings;  // Of the latest stage, in the order in which they were taken.
};

Session::Session(const Case& program) : program(program) {
  literals.reserve(program.calls.size());
  for (const Call& call : program.calls) {
    std::vector<Nest>& items = literals.emplace_back(Nest{Value::Kind::kTuple}).items;
    items.reserve(call.size());
    for (const Node& node : call) {
      items.push_back(node.kind == Node::Kind::kLiteral ? single(tensor_of(*node.value.array))
                                                        : Nest{});
    }
  }
}

namespace {

Nest copy_of(Nest nest) {
  for (Nest& item : nest.items) {
    if (item.is_tensor()) item.tensor = engine::copy_as(item.tensor, item.tensor.dtype());
  }
  return nest;
}

// Computes the arguments that are no literals. Gives the positions of those that require gradients.
std::vector<size_t> complete_arguments(const Case& program, const Call& call, Nest& arguments) {
  std::vector<size_t> differentiated;
  for (size_t i = 0; i < call.size(); ++i) {
    Nest& argument = arguments.items[i];
    if (call[i].kind != Node::Kind::kLiteral) {
      Variables earlier;
      for (size_t j = 0; j < i; ++j) earlier[program.parameters[j]] = arguments.items[j];
      argument = compute(call[i], earlier);
    } else if (call[i].value.array->requires_grad) {
      engine::set_stop_gradient(argument.tensor, false);
    }
    if (argument.is_tensor() && argument.tensor.requires_gradient()) differentiated.push_back(i);
  }
  return differentiated;
}

Nest run_recorded(const Case& program, const Nest& arguments, engine::StaticFunction& function) {
  std::any result;
  const auto body = [&](std::span<const Tensor> placeholders) {
    return flattened(
        result.emplace<Nest>(run_body(program, with_tensors(arguments, placeholders))));
  };
  const Tensors outputs = function.run(body, flattened(arguments), result);
  return with_tensors(std::any_cast<Nest>(std::move(result)), outputs);
}

// The worker's cotangent.
Tensor cotangent_for(const Tensor& output) {
  std::vector<double> weights(output.numel());
  for (size_t i = 0; i < weights.size(); ++i) weights[i] = (1 + i % 7) / 4.0;
  return engine::make_tensor(output.meta(), weights);
}

// One for each argument, which is None unless it is among `wanted` and a result depends on it.
std::vector<Nest> gradients_of(const Nest& result, const Nest& arguments,
                               const std::vector<size_t>& wanted) {
  Tensors outputs, cotangents, inputs;
  for (const Tensor& output : flattened(result)) {
    if (!output.requires_gradient() || category(output.dtype()) != engine::Category::kFloat)
      continue;
    outputs.push_back(output);
    cotangents.push_back(cotangent_for(output));
  }
  for (const size_t position : wanted) inputs.push_back(arguments.items[position].tensor);
  const Tensors found = engine::grad(outputs, inputs, cotangents);
  std::vector<Nest> gradients(arguments.items.size());
  for (size_t i = 0; i < found.size(); ++i) {
    if (found[i].state() != nullptr) gradients[wanted[i]] = single(found[i]);
  }
  return gradients;
}

// Runs programs on one stage. On the GPU their results are read only when all have been queued.
class Batch {
 public:
  Batch(std::string_view stage, Steps steps)
      : on_gpu_(stage.ends_with("@cuda")),
        is_eager_(stage.starts_with("eager")),
        steps_(steps),
        options_{stage.starts_with("ir") ? engine::Executor::kIr : engine::Executor::kLegacy} {}

  std::vector<std::vector<CallRecord>> run(std::span<Session> sessions) {
    engine::set_backend(on_gpu_ ? engine::Backend::kCuda : engine::Backend::kCpu);
    Nest inputs{Value::Kind::kTuple};
    for (const Session& session : sessions) {
      std::ranges::transform(session.literals, std::back_inserter(inputs.items), copy_of);
    }
    if (on_gpu_) engine::send(flattened(inputs));
    std::vector<std::vector<CallRecord>> runs;
    auto arguments = inputs.items.begin();
    for (Session& session : sessions) {
      session.function.set_options(options_);
      next_reading_ = 0;
      std::vector<CallRecord>& records = runs.emplace_back(session.literals.size());
      for (size_t number = 0; number < records.size(); ++number)
        run_call(session, number, std::move(*arguments++), records[number]);
    }
    if (on_gpu_) engine::fetch(unread_tensors_);
    for (const std::function<void()>& read : unread_) read();
    return runs;
  }

 private:
  // Hands a snapshot to `store`: the previous stage's, if the tensors hold the same bits.
  template <typename Store>
  void read(Session& session, Nest nest, const Store& store) {
    const size_t place = next_reading_++;
    if (place == session.readings.size()) session.readings.emplace_back();
    if (on_gpu_) std::ranges::move(flattened(nest), std::back_inserter(unread_tensors_));
    auto take = [&session, place, nest = std::move(nest), store] {
      Session::Reading& reading = session.readings[place];
      std::string bits = bits_of(nest);
      if (bits != reading.bits) reading = {std::move(bits), snapshot(nest)};
      store(reading.value);
    };
    if (!on_gpu_) return take();
    unread_.emplace_back(std::move(take));
  }

  void run_call(Session& session, size_t number, Nest arguments, CallRecord& record) try {
    const Case& program = session.program;
    const std::vector<size_t> differentiated =
        complete_arguments(program, program.calls[number], arguments);
    engine::seed(number + 1);
    const Nest result = is_eager_ ? run_body(program, arguments,
                                             steps_ == Steps::kReported ? &record.steps : nullptr)
                                  : run_recorded(program, arguments, session.function);
    read(session, {Value::Kind::kTuple, {}, {result, arguments}}, [&record](const Value& value) {
      record.result = value.items()[0];
      record.arguments = value.items()[1].items();
    });
    if (differentiated.empty()) return;
    for (Nest& gradient : gradients_of(result, arguments, differentiated)) {
      read(session, std::move(gradient),
           [&record](const Value& value) { record.gradients.push_back(value); });
    }
  } catch (const engine::Error& error) {
    record.status = CallRecord::Status::kRaised;
    record.error = {.type = std::string(error.python_class()), .message = error.what()};
  }

  bool on_gpu_;
  bool is_eager_;
  Steps steps_;
  engine::ExecutionOptions options_;
  size_t next_reading_ = 0;
  std::vector<std::function<void()>> unread_;
  Tensors unread_tensors_;
};

}  // namespace
}  // namespace native

NativeProgram::NativeProgram(const Case& program) : program_(&program) {}
NativeProgram::NativeProgram(NativeProgram&&) noexcept = default;
NativeProgram& NativeProgram::operator=(NativeProgram&&) noexcept = default;
NativeProgram::~NativeProgram() = default;

std::vector<CallRecord> NativeProgram::run(std::string_view stage, Steps steps) {
  if (session_ == nullptr) session_ = std::make_unique<native::Session>(*program_);
  return std::move(native::Batch(stage, steps).run({session_.get(), 1})[0]);
}

std::vector<CallRecord> run_natively(const Case& program, std::string_view stage, Steps steps) {
  return NativeProgram(program).run(stage, steps);
}

std::vector<std::vector<CallRecord>> run_batch_natively(std::span<const Case* const> programs,
                                                        std::string_view stage) {
  std::vector<native::Session> sessions;
  sessions.reserve(programs.size());
  for (const Case* program : programs) sessions.emplace_back(*program);
  return native::Batch(stage, Steps::kHidden).run(sessions);
}

}  // namespace tensorsift
