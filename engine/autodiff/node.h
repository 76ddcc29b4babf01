// The graph that gradients flow back through. Tensors own it, through their `Origin`.
#pragma once

#include "engine/ops/operator.h"

namespace tensorsift::engine::autodiff {

using Origins = absl::InlinedVector<Origin, 2>;

// A null tensor stands for a gradient that is absent.
inline bool is_present(const Tensor& gradient) { return gradient.state() != nullptr; }

// As it is, a value with no history to follow. Subclasses are steps that were taken.
class Node {
 public:
  explicit Node(Origins inputs = {}, size_t result_count = 1);
  virtual ~Node();
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;

  // A gradient for each wanted input, from those of the results.
  virtual Tensors backward(const Tensors& cotangents, const std::vector<bool>& wanted) const;
  // The whole gradient of a result, given what has reached each result from later steps.
  virtual Tensor gradient_of_result(const Tensors& cotangents, size_t result) const;

  Origins inputs;  // Without a node where the input requires no gradient.
  size_t result_count;
  uint64_t serial;  // Greater than those of its inputs.
  ArgumentList saved;
};

// A tensor whose gradient the user asked for.
class Leaf : public Node {
 public:
  Tensor gradient;  // The sum over all calls of `backward`.
};

// Records the operator if a recorder is active, and otherwise runs it. Nothing is tracked.
Tensors execute(const Operator& op, Arguments bound);
Tensor execute(std::string_view name, Arguments arguments);

// Every node that `origins` depend on, and their own, inputs first.
std::vector<std::shared_ptr<Node>> nodes_behind(const Origins& origins);

// The gradient of each of `inputs`. Under a recorder, this writes the backward program.
Tensors backpropagate(const Origins& outputs, const Tensors& cotangents, const Origins& inputs);

}  // namespace tensorsift::engine::autodiff
