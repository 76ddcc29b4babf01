#include "targets/native_engine.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "engine/api.h"
#include "engine/core/elements.h"
#include "engine/device.h"
#include "engine/ops/random.h"
#include "engine/program/recorder.h"
#include "reference/element_bytes.h"
#include "reference/errors.h"
#include "reference/subscript.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;
using engine::Tensor;

// One tensor, or a tuple or list of them.
struct Tensors {
  Value::Kind kind = Value::Kind::kNone;
  Tensor tensor;
  std::vector<Tensors> items;
};

using Variables = std::map<std::string, Tensors>;

engine::DType to_engine(DType dtype) { return engine::dtype_from_name(name_of(dtype)).value(); }

Tensors single(Tensor tensor) { return {Value::Kind::kArray, std::move(tensor)}; }

Tensor tensor_of(const Array& array) {
  const std::string bytes = to_bytes(array);
  return Tensor::from_bytes(to_engine(array.dtype), {array.shape.begin(), array.shape.end()},
                            std::as_bytes(std::span(bytes)));
}

// A program copies it, since a later call must find it as it was.
Tensor literal_tensor(const Array& array) {
  Tensor tensor = tensor_of(array);
  engine::Recorder* recorder = engine::Recorder::active();
  if (recorder == nullptr) return tensor;
  recorder->note_literal(tensor);
  const std::array<engine::Argument, 1> arguments = {tensor};
  return engine::call("clone", arguments)[0];
}

engine::Argument constant(const Value& value) {
  if (value.kind == Value::Kind::kDType) return to_engine(value.dtype);
  if (value.kind == Value::Kind::kText) return value.text;
  if (value.is_sequence()) {
    std::vector<int64_t> integers;
    for (const Value& item : value.items()) integers.push_back(item.to_integer());
    return integers;
  }
  if (!value.array) return engine::None{};
  const Element& element = (*value.array)[0];
  switch (category_of(value.array->dtype)) {
    case Category::kBool:
      return value.to_bool();
    case Category::kInteger:
      return value.to_integer();
    case Category::kFloat:
      return static_cast<double>(element.real.point());
    default:
      return std::complex<double>(element.real.point(), element.imag.point());
  }
}

void append_index(const Node& node, engine::Index& index) {
  const auto bound = [&node](int part) {
    const Value& value = node.children[part].value;
    return value.is_none() ? std::nullopt : std::optional(value.to_integer());
  };
  if (node.kind == Kind::kTuple) {
    for (const Node& child : node.children) append_index(child, index);
  } else if (node.kind == Kind::kSlice) {
    index.emplace_back(engine::Slice{bound(0), bound(1), bound(2)});
  } else if (node.value.is_sequence()) {
    for (const Value& item : node.value.items()) append_index(Node::literal(item), index);
  } else if (node.value.is_none()) {
    index.emplace_back(engine::NewAxis{});
  } else if (node.value.kind == Value::Kind::kEllipsis) {
    index.emplace_back(engine::Ellipsis{});
  } else {
    index.emplace_back(node.value.to_integer());
  }
}

engine::Index index_of(const Node& node) {
  engine::Index index;
  append_index(node, index);
  return index;
}

// Slicing a tuple is Python's work and not the engine's, so the reference picks the items.
Tensors sliced(const Tensors& sequence, const Node& slice) {
  Shape positions(sequence.items.size());
  std::iota(positions.begin(), positions.end(), 0);
  const Value bounds =
      Value::of(Value::Kind::kSlice,
                {slice.children[0].value, slice.children[1].value, slice.children[2].value});
  const Value picked = get_item(Value::integers(positions), bounds, {builtin_dialect("python")});
  Tensors result{sequence.kind};
  for (const Value& position : picked.items())
    result.items.push_back(sequence.items[position.to_integer()]);
  return result;
}

Tensors compute(const Node& node, const Variables& variables);

engine::Argument argument_of(const Node& node, const Variables& variables) {
  if (node.kind == Kind::kLiteral && !node.value.is_tensor()) return constant(node.value);
  if ((node.kind == Kind::kTuple || node.kind == Kind::kList) &&
      std::ranges::all_of(node.children, &Value::is_scalar, &Node::value)) {
    std::vector<int64_t> integers;
    integers.reserve(node.children.size());
    for (const Node& child : node.children) integers.push_back(child.value.to_integer());
    return integers;
  }
  const Tensors value = compute(node, variables);
  if (value.kind == Value::Kind::kArray) return value.tensor;
  std::vector<Tensor> tensors;
  tensors.reserve(value.items.size());
  for (const Tensors& item : value.items) tensors.push_back(item.tensor);
  return tensors;
}

Tensors compute(const Node& node, const Variables& variables) {
  if (node.kind == Kind::kVariable) return variables.at(node.name);
  if (node.kind == Kind::kLiteral) return single(literal_tensor(*node.value.array));
  if (node.kind == Kind::kItem) {
    const Tensors base = compute(node.children[0], variables);
    if (base.kind == Value::Kind::kArray) {
      const std::array<engine::Argument, 2> arguments = {base.tensor, index_of(node.children[1])};
      return single(engine::call("getitem", arguments)[0]);
    }
    if (node.children[1].kind == Kind::kSlice) return sliced(base, node.children[1]);
    const int64_t position = node.children[1].value.to_integer();
    if (position >= std::ssize(base.items) || position < -std::ssize(base.items)) {
      engine::fail(engine::ErrorKind::kIndex, "tuple index out of range");
    }
    return base.items[position < 0 ? position + base.items.size() : position];
  }
  Tensors result{node.kind == Kind::kList ? Value::Kind::kList : Value::Kind::kTuple};
  if (node.kind != Kind::kApply) {
    for (const Node& child : node.children) result.items.push_back(compute(child, variables));
    return result;
  }
  std::vector<engine::Argument> arguments;
  arguments.reserve(node.children.size());
  for (const Node& child : node.children) arguments.push_back(argument_of(child, variables));
  if (node.form == Form::kOut) {
    const std::array<engine::Argument, 2> assigned = {
        arguments.back(),
        engine::call(node.name, std::span(arguments).first(arguments.size() - 1))[0]};
    return single(engine::call("assign_", assigned)[0]);
  }
  for (Tensor& output :
       engine::call(node.form == Form::kInplace ? node.name + "_" : node.name, arguments)) {
    result.items.push_back(single(std::move(output)));
  }
  return result.items.size() == 1 ? result.items[0] : result;
}

void store(const Node& target, Tensors value, Variables& variables) {
  if (target.kind == Kind::kVariable) {
    variables[target.name] = std::move(value);
    return;
  }
  for (size_t i = 0; i < target.children.size(); ++i)
    store(target.children[i], value.items.at(i), variables);
}

// Turns tensors into values that share a storage where the tensors do.
class Snapshots {
 public:
  Value take(const Tensors& value) {
    if (value.kind == Value::Kind::kNone) return {};
    if (value.kind != Value::Kind::kArray) {
      std::vector<Value> items;
      items.reserve(value.items.size());
      for (const Tensors& item : value.items) items.push_back(take(item));
      return Value::of(value.kind, std::move(items));
    }
    const Tensor& tensor = value.tensor;
    const std::vector<std::byte> bytes = tensor.to_bytes();
    Array array = from_bytes({reinterpret_cast<const char*>(bytes.data()), bytes.size()},
                             dtype_named(engine::dtype_name(tensor.dtype())).value(),
                             {tensor.shape().begin(), tensor.shape().end()});
    array.join_storage(storages_[tensor.storage_id()]);
    return Value::of(std::move(array));
  }

 private:
  std::map<const void*, std::shared_ptr<Storage>> storages_;
};

Tensors run_body(const Case& program, Variables variables, std::vector<Value>* steps) {
  for (const Node& statement : program.body) {
    const Node& first = statement.children[0];
    if (statement.kind == Kind::kReturn) return compute(first, variables);
    if (statement.kind == Kind::kEvaluate) {
      compute(first, variables);
    } else if (first.kind == Kind::kItem) {
      const engine::Argument value = argument_of(statement.children[1], variables);
      const std::array<engine::Argument, 3> arguments = {
          compute(first.children[0], variables).tensor, index_of(first.children[1]), value};
      engine::call("setitem", arguments);
    } else {
      store(first, compute(statement.children[1], variables), variables);
    }
    if (steps != nullptr) {
      const std::string* name = statement.assigned_name();
      steps->push_back(name != nullptr ? Snapshots().take(variables.at(*name)) : Value{});
    }
  }
  return {};
}

template <typename Visit>
void for_each_tensor(Tensors& value, const Visit& visit) {
  if (value.kind == Value::Kind::kArray) visit(value.tensor);
  for (Tensors& item : value.items) for_each_tensor(item, visit);
}

std::vector<Tensor> flattened(Tensors value) {
  std::vector<Tensor> tensors;
  for_each_tensor(value, [&](const Tensor& tensor) { tensors.push_back(tensor); });
  return tensors;
}

Tensors with_tensors(Tensors value, std::span<const Tensor> tensors) {
  size_t next = 0;
  for_each_tensor(value, [&](Tensor& tensor) { tensor = tensors[next++]; });
  return value;
}

Tensors run_recorded(const Case& program, const Tensors& arguments,
                     engine::StaticFunction& function) {
  std::any result;
  const auto body = [&](std::span<const Tensor> placeholders) {
    const Tensors symbolic = with_tensors(arguments, placeholders);
    Variables variables;
    for (size_t i = 0; i < symbolic.items.size(); ++i)
      variables[program.parameters[i]] = symbolic.items[i];
    return flattened(result.emplace<Tensors>(run_body(program, std::move(variables), nullptr)));
  };
  const std::vector<Tensor> outputs = function.run(body, flattened(arguments), result);
  return with_tensors(std::any_cast<Tensors>(result), outputs);
}

// The arguments that are literals, with None for the others.
Tensors literals_of(const Call& call) {
  Tensors arguments{Value::Kind::kTuple};
  for (const Node& node : call) {
    arguments.items.push_back(node.kind == Kind::kLiteral ? single(tensor_of(*node.value.array))
                                                          : Tensors{});
  }
  return arguments;
}

// The worker's cotangent.
Tensor cotangent_for(const Tensor& output) {
  std::vector<double> weights(output.numel());
  for (size_t i = 0; i < weights.size(); ++i) weights[i] = (1 + i % 7) / 4.0;
  return engine::make_tensor(output.meta(), weights);
}

// One for each argument, which is None unless it is among `wanted` and a result depends on it.
Tensors gradients_of(const Tensors& result, const Tensors& arguments,
                     const std::vector<size_t>& wanted) {
  std::vector<Tensor> outputs, cotangents, inputs;
  for (const Tensor& output : flattened(result)) {
    if (!output.requires_gradient() || category(output.dtype()) != engine::Category::kFloat)
      continue;
    outputs.push_back(output);
    cotangents.push_back(cotangent_for(output));
  }
  inputs.reserve(wanted.size());
  for (const size_t position : wanted) inputs.push_back(arguments.items[position].tensor);
  const std::vector<Tensor> found = engine::grad(outputs, inputs, cotangents);
  Tensors gradients{Value::Kind::kTuple, {}, std::vector<Tensors>(arguments.items.size())};
  for (size_t i = 0; i < found.size(); ++i) {
    if (found[i].state() != nullptr) gradients.items[wanted[i]] = single(found[i]);
  }
  return gradients;
}

// Runs programs on one stage. On the GPU their results are read only when all have been queued.
class Batch {
 public:
  Batch(std::string_view stage, Steps steps, std::optional<size_t> passes)
      : on_gpu_(stage.ends_with("@cuda")),
        is_eager_(stage.starts_with("eager")),
        steps_(steps),
        options_{stage.starts_with("ir") ? engine::Executor::kIr : engine::Executor::kLegacy,
                 passes} {}

  std::vector<std::vector<CallRecord>> run(std::span<const Case* const> programs) {
    engine::set_backend(on_gpu_ ? engine::Backend::kCuda : engine::Backend::kCpu);
    Tensors inputs{Value::Kind::kTuple};
    for (const Case* program : programs) {
      for (const Call& call : program->calls) inputs.items.push_back(literals_of(call));
    }
    if (on_gpu_) engine::send(flattened(inputs));
    std::vector<std::vector<CallRecord>> runs(programs.size());
    auto literals = inputs.items.begin();
    for (size_t i = 0; i < programs.size(); ++i) {
      engine::StaticFunction function(options_);
      runs[i].resize(programs[i]->calls.size());
      for (size_t number = 0; number < runs[i].size(); ++number)
        run_call(*programs[i], number, std::move(*literals++), function, runs[i][number]);
    }
    if (on_gpu_) engine::fetch(unread_tensors_);
    for (const auto& [tensors, store] : unread_) store(tensors);
    return runs;
  }

 private:
  using Store = std::function<void(const Tensors&)>;

  void read(const Tensors& tensors, const Store& store) {
    if (!on_gpu_) return store(tensors);
    std::ranges::move(flattened(tensors), std::back_inserter(unread_tensors_));
    unread_.emplace_back(tensors, store);
  }

  void run_call(const Case& program, size_t number, Tensors arguments,
                engine::StaticFunction& function, CallRecord& record) try {
    Variables variables;
    std::vector<size_t> differentiated;
    for (size_t i = 0; i < arguments.items.size(); ++i) {
      const Node& node = program.calls[number][i];
      Tensors& argument = arguments.items[i];
      if (node.kind != Kind::kLiteral) {
        argument = compute(node, variables);
      } else if (node.value.array->requires_grad) {
        engine::set_stop_gradient(argument.tensor, false);
      }
      variables[program.parameters[i]] = argument;
      if (argument.kind == Value::Kind::kArray && argument.tensor.requires_gradient())
        differentiated.push_back(i);
    }
    engine::seed(number + 1);
    const Tensors result = is_eager_
                               ? run_body(program, std::move(variables),
                                          steps_ == Steps::kReported ? &record.steps : nullptr)
                               : run_recorded(program, arguments, function);
    read({Value::Kind::kTuple, {}, {result, arguments}}, [&record](const Tensors& both) {
      Snapshots snapshots;
      record.result = snapshots.take(both.items[0]);
      record.arguments = snapshots.take(both.items[1]).items();
    });
    if (differentiated.empty()) return;
    read(gradients_of(result, arguments, differentiated), [&record](const Tensors& gradients) {
      for (const Tensors& gradient : gradients.items)
        record.gradients.push_back(Snapshots().take(gradient));
    });
  } catch (const engine::Error& error) {
    record.status = CallRecord::Status::kRaised;
    record.error = {.type = std::string(error.python_class()), .message = error.what()};
  }

  bool on_gpu_;
  bool is_eager_;
  Steps steps_;
  engine::ExecutionOptions options_;
  std::vector<std::pair<Tensors, Store>> unread_;
  std::vector<Tensor> unread_tensors_;
};

}  // namespace

std::vector<CallRecord> run_natively(const Case& program, std::string_view stage, Steps steps,
                                     std::optional<size_t> passes) {
  const std::array programs = {&program};
  return std::move(Batch(stage, steps, passes).run(programs)[0]);
}

std::vector<std::vector<CallRecord>> run_batch_natively(std::span<const Case* const> programs,
                                                        std::string_view stage) {
  return Batch(stage, Steps::kHidden, std::nullopt).run(programs);
}

EngineGpu engine_gpu() {
  const engine::CudaStatus& status = engine::cuda_status();
  return {status.problem, status.name, status.is_simulated};
}

void start_engine_gpu() {
  engine::set_backend(engine::Backend::kCuda);
  const std::array<engine::Argument, 1> arguments = {Tensor::zeros(engine::DType::kFloat32, {2})};
  engine::fetch(engine::call("neg", arguments));
}

std::optional<GpuPlacement> engine_gpu_placement(const std::string& operator_name) {
  const engine::Operator* op = engine::try_find_operator(operator_name);
  // Some exist only in place.
  if (op == nullptr) op = engine::try_find_operator(operator_name + "_");
  if (op == nullptr) return std::nullopt;
  const engine::Placement placement = engine::cuda_placement(op->name);
  return GpuPlacement{std::string(to_string(placement.kind)), std::string(placement.note)};
}

std::vector<std::string> engine_pass_names() {
  return {engine::pass_names().begin(), engine::pass_names().end()};
}

std::vector<FaultDescription> engine_faults() {
  std::vector<FaultDescription> faults;
  for (const engine::Fault* fault : engine::all_faults()) {
    faults.push_back({std::string(fault->name), std::string(fault->description),
                      std::string(fault->reported), std::string(fault->stage),
                      std::string(fault->pass), std::string(fault->needs),
                      std::string(fault->device)});
  }
  return faults;
}

bool fault_needs_gpu(const std::string& names) {
  const std::set<std::string> listed = absl::StrSplit(names, ',');
  return std::ranges::any_of(engine_faults(), [&listed](const FaultDescription& fault) {
    return listed.contains(fault.name) && fault.device == "cuda";
  });
}

void set_engine_fault(const std::string& name) try {
  engine::set_fault(name);
} catch (const engine::Error& error) {
  throw UserError(error.what());
}

}  // namespace tensorsift
