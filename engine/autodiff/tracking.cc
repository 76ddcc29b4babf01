#include "engine/autodiff/tracking.h"

#include <algorithm>

#include "engine/autodiff/rule.h"
#include "engine/faults/gradients.h"
#include "engine/program/recorder.h"

namespace tensorsift::engine::autodiff {
namespace {

// One operator that was applied. It has an input for each tensor among its arguments.
class Application : public Node {
 public:
  Application(std::string_view name, Origins inputs, ArgumentList arguments)
      : Node(std::move(inputs)), name_(name) {
    saved = std::move(arguments);
  }

  Tensors backward(const Tensors& cotangents, const std::vector<bool>& wanted) const override {
    const Operator* op = try_find_operator(std::string(name_) + "_grad");
    if (op == nullptr) fail(ErrorKind::kNotImplemented, std::string(name_) + " has no gradient");
    Tensors gradients;
    for (size_t i = 0; i < saved.size(); ++i) {
      for (int64_t item = 0; item < std::ssize(tensors_in(saved[i])); ++item) {
        Tensor& gradient = gradients.emplace_back();
        if (!wanted[gradients.size() - 1]) continue;
        ArgumentList arguments = saved;
        if (faults::kBackwardProgramDropsAttribute.is_on() && Recorder::active() != nullptr &&
            name_ == "leaky_relu") {
          arguments[1] = *op->parameters[1].default_value;
        }
        arguments.insert(arguments.end(),
                         {cotangents[0], std::string(op->parameters[i].name), item});
        gradient = execute(*op, arguments)[0];
      }
    }
    return gradients;
  }

 private:
  std::string_view name_;
};

bool any_requires_gradient(Arguments arguments) {
  return std::ranges::any_of(arguments, [](const Argument& argument) {
    return std::ranges::any_of(tensors_in(argument), &Tensor::requires_gradient);
  });
}

// Whether a result is a view can depend on strides, which a program does not know. So that every
// stage refuses the same writes, each takes it for one; `overwrite_grad` sees the real overlap.
Tensors execute_and_link_views(const Operator& op, Arguments bound) {
  Tensors results = execute(op, bound);
  if (op.may_return_view && op.mutation == Mutation::kNone) {
    const Tensor& base = tensors_in(bound[0])[0];
    // A recording leaves the real tensors that it captures as they are.
    if (base.is_placeholder() == results[0].is_placeholder() && !base.is(results[0])) {
      results[0].state()->aliases = base.aliases();
      set_origin(results[0], {});
    }
  }
  return results;
}

// A copy wherever the rule reads values, since the tensor may be written before the backward pass.
Tensor save(const Tensor& tensor, const Rule* rule) {
  const bool is_float = !tensor.meta().raw && may_have_gradient(tensor.meta());
  if (rule == nullptr || (is_float && rule->kind == Kind::kLinear) ||
      faults::kSavedValueOverwritten.is_on()) {
    return snapshot(tensor);
  }
  const Argument arguments[] = {tensor};
  return execute("clone", arguments);
}

std::shared_ptr<Node> node_for(std::string_view name, Arguments bound) {
  const Rule* rule = find_rule(name);
  Origins inputs;
  ArgumentList saved(bound.begin(), bound.end());
  const auto take = [&](Tensor& tensor) {
    inputs.push_back(origin_of(tensor));
    tensor = save(tensor, rule);
  };
  for (Argument& argument : saved) {
    if (auto* tensor = std::get_if<Tensor>(&argument)) take(*tensor);
    if (auto* list = std::get_if<Tensors>(&argument)) std::ranges::for_each(*list, take);
  }
  return std::make_shared<Application>(name, std::move(inputs), std::move(saved));
}

void check_may_change(const Operator& op, const Tensor& target) {
  if (leaf_of(target) != nullptr ||
      (op.mutation == Mutation::kData && target.aliases()->holds_leaf)) {
    fail(ErrorKind::kNotImplemented,
         op.name +
             ": no gradient through a change to a leaf that requires gradients, or to what "
             "may be a view of one; change its clone() or detach()");
  }
}

Tensor written_part(const Operator& op, Arguments bound) {
  return op.name == "setitem" ? track(find_operator("getitem"), bound.first(2))[0]
                              : std::get<Tensor>(bound[0]);
}

}  // namespace

Tensors track(const Operator& op, Arguments bound) {
  if (!any_requires_gradient(bound)) return execute_and_link_views(op, bound);
  const bool mutates = op.mutation != Mutation::kNone;
  const bool stops = stops_gradients(rule_name(op));
  if (stops && !mutates) return execute_and_link_views(op, bound);
  if (mutates) check_may_change(op, std::get<Tensor>(bound[0]));
  std::shared_ptr<Node> node = stops ? std::make_shared<Node>() : node_for(rule_name(op), bound);
  Tensors results = execute_and_link_views(op, bound);
  const bool is_unchanged =
      op.may_return_view && !mutates && results[0].is(tensors_in(bound[0])[0]);
  if (may_have_gradient(results[0].meta()) && !is_unchanged) {
    set_origin(results[0], {std::move(node)});
    if (op.mutation == Mutation::kData) log_write(written_part(op, bound));
  }
  return results;
}

Tensors record_with_flags(const Operator& op, Arguments bound) {
  Tensors results = execute_and_link_views(op, bound);
  if (any_requires_gradient(bound) && may_have_gradient(results[0].meta()) &&
      (op.mutation != Mutation::kNone || !stops_gradients(rule_name(op)))) {
    results[0].state()->stop_gradient = false;
    if (op.mutation == Mutation::kData)
      results[0].aliases()->writes.push_back(Tensor::placeholder({}).state());
  }
  return results;
}

Origin origin_of(const Tensor& tensor) {
  TensorState& state = *tensor.state();
  if (!state.stop_gradient && !state.origin.node) {
    set_origin(tensor, {std::make_shared<Leaf>()});
    tensor.aliases()->holds_leaf = true;
  }
  while (state.aliases && state.writes_seen < state.aliases->writes.size()) {
    const Tensor source(state.aliases->writes[state.writes_seen++]);
    state.origin = {
        std::make_shared<Application>("overwrite", Origins{state.origin, source.state()->origin},
                                      ArgumentList{snapshot(tensor), snapshot(source)})};
    state.stop_gradient = false;
  }
  return state.origin;
}

void set_origin(const Tensor& tensor, Origin origin) {
  TensorState& state = *tensor.state();
  state.stop_gradient = !origin.node;
  state.origin = std::move(origin);
  state.writes_seen = state.aliases ? state.aliases->writes.size() : 0;
}

void log_write(const Tensor& target) {
  const Tensor written = snapshot(target);
  written.state()->origin = target.state()->origin;
  target.aliases()->writes.push_back(written.state());
}

Leaf* leaf_of(const Tensor& tensor) { return dynamic_cast<Leaf*>(origin_of(tensor).node.get()); }

Tensor snapshot(const Tensor& tensor) {
  const Argument arguments[] = {tensor};
  if (tensor.is_placeholder()) return execute("detach", arguments);
  Tensor view = tensor.view(tensor.layout());
  // The log of writes owns nodes, and they own snapshots.
  view.state()->aliases = nullptr;
  return view;
}

}  // namespace tensorsift::engine::autodiff
