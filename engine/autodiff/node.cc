#include "engine/autodiff/node.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <set>

#include "engine/faults/gradients.h"
#include "engine/program/kernel_registry.h"
#include "engine/program/recorder.h"

namespace tensorsift::engine::autodiff {
namespace {

std::atomic<uint64_t> next_serial = 0;

// What has flowed back to each result of each node so far.
class Totals {
 public:
  Tensors& of(const Node& node) {
    return totals_.try_emplace(&node, node.result_count).first->second;
  }

  void add(const Origin& origin, const Tensor& term) {
    if (!origin.node || !is_present(term)) return;
    Tensor& total = of(*origin.node)[origin.result];
    if (faults::kSharedValueGradientOverwritten.is_on() && !origin.node->inputs.empty()) total = {};
    const Argument operands[] = {total, term};
    total = is_present(total) ? execute("add", operands) : term;
  }

 private:
  std::map<const Node*, Tensors> totals_;
};

}  // namespace

Node::Node(Origins inputs, size_t result_count)
    : inputs(std::move(inputs)), result_count(result_count), serial(next_serial++) {}

// Releases a long chain in a loop, where destructors calling each other would overflow the stack.
Node::~Node() {
  while (!inputs.empty()) {
    const std::shared_ptr<Node> input = std::move(inputs.back().node);
    inputs.pop_back();
    if (input.use_count() != 1) continue;
    std::ranges::move(input->inputs, std::back_inserter(inputs));
    input->inputs.clear();
  }
}

Tensors Node::backward(const Tensors&, const std::vector<bool>&) const { return {}; }

Tensor Node::gradient_of_result(const Tensors& cotangents, size_t result) const {
  return cotangents[result];
}

Tensors execute(const Operator& op, Arguments bound) {
  if (Recorder* recorder = Recorder::active()) return recorder->record(op, bound);
  return run_eagerly(op, bound);
}

Tensor execute(std::string_view name, Arguments arguments) {
  const Operator& op = find_operator(name);
  return execute(op, op.bind(arguments))[0];
}

std::vector<std::shared_ptr<Node>> nodes_behind(const Origins& origins) {
  std::vector<std::shared_ptr<Node>> nodes;
  std::set<const Node*> seen;
  const auto visit = [&](const Origins& found) {
    for (const Origin& origin : found) {
      if (origin.node && seen.insert(origin.node.get()).second) nodes.push_back(origin.node);
    }
  };
  visit(origins);
  for (size_t next = 0; next < nodes.size(); ++next) visit(nodes[next]->inputs);
  std::ranges::sort(nodes, {}, &Node::serial);
  return nodes;
}

Tensors backpropagate(const Origins& outputs, const Tensors& cotangents, const Origins& inputs) {
  std::set<const Node*> asked;
  for (const Origin& input : inputs) {
    if (input.node) asked.insert(input.node.get());
  }
  const std::vector<std::shared_ptr<Node>> nodes = nodes_behind(outputs);
  std::set<const Node*> leading_to_asked = asked;
  const auto is_wanted = [&](const Origin& origin) {
    return leading_to_asked.contains(origin.node.get());
  };
  for (const std::shared_ptr<Node>& node : nodes) {
    if (std::ranges::any_of(node->inputs, is_wanted)) leading_to_asked.insert(node.get());
  }

  Totals totals;
  for (size_t i = 0; i < outputs.size(); ++i) totals.add(outputs[i], cotangents[i]);
  for (auto next = nodes.rbegin(); next != nodes.rend(); ++next) {
    const Node& node = **next;
    std::vector<bool> wanted;
    std::ranges::transform(node.inputs, std::back_inserter(wanted), is_wanted);
    Tensors& incoming = totals.of(node);
    if (std::ranges::count(wanted, true) > 0 && std::ranges::any_of(incoming, is_present)) {
      const Tensors gradients = node.backward(incoming, wanted);
      for (size_t i = 0; i < gradients.size(); ++i) totals.add(node.inputs[i], gradients[i]);
    }
    if (!asked.contains(&node)) incoming.clear();
  }

  Tensors gradients;
  for (const Origin& input : inputs) {
    gradients.push_back(input.node
                            ? input.node->gradient_of_result(totals.of(*input.node), input.result)
                            : Tensor());
  }
  return gradients;
}

}  // namespace tensorsift::engine::autodiff
