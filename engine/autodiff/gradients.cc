#include "engine/autodiff/gradients.h"

#include "engine/autodiff/rule.h"
#include "engine/autodiff/tracking.h"
#include "engine/core/elements.h"
#include "engine/program/recorder.h"

namespace tensorsift::engine {
namespace {

using namespace autodiff;

void check_is_real(const Tensor& tensor) {
  if (tensor.is_placeholder() || Recorder::active() != nullptr) {
    fail(ErrorKind::kRuntime, "gradients cannot be asked for while a program is being recorded");
  }
}

Origins origins_of(const Tensors& tensors, const std::string& role) {
  Origins origins;
  for (const Tensor& tensor : tensors) {
    check_is_real(tensor);
    if (!tensor.requires_gradient()) fail(ErrorKind::kValue, role + " does not require gradients");
    origins.push_back(origin_of(tensor));
  }
  return origins;
}

Tensor checked_cotangent(const Tensor& output, const Tensor& cotangent) {
  if (!is_present(cotangent)) {
    return copy_as(as_tensor(1.0).broadcast_to(output.shape()), output.dtype());
  }
  if (cotangent.meta() != output.meta()) {
    fail(ErrorKind::kValue, "a cotangent of " + to_string(cotangent.meta()) +
                                " does not fit an output of " + to_string(output.meta()));
  }
  // It may be handed back as a gradient.
  return copy_as(cotangent, output.dtype());
}

}  // namespace

void set_stop_gradient(const Tensor& tensor, bool stop) {
  check_is_real(tensor);
  if (stop) {
    if (leaf_of(tensor) != nullptr) tensor.aliases()->holds_leaf = false;
    set_origin(tensor, {});
  } else if (!may_have_gradient(tensor.meta())) {
    fail(ErrorKind::kType, "only float and complex tensors can require gradients");
  } else if (!tensor.requires_gradient()) {
    tensor.state()->stop_gradient = false;
    origin_of(tensor);
  }
}

Tensors grad(const Tensors& outputs, const Tensors& inputs, const Tensors& cotangents) {
  if (cotangents.size() != outputs.size()) fail(ErrorKind::kValue, "each output needs a cotangent");
  const Origins roots = origins_of(outputs, "an output");
  Tensors seeds;
  for (size_t i = 0; i < outputs.size(); ++i) {
    seeds.push_back(checked_cotangent(outputs[i], cotangents[i]));
  }
  return backpropagate(roots, seeds, origins_of(inputs, "an input"));
}

void backward(const Tensor& output, const Tensor& cotangent) {
  const Origins roots = origins_of({output}, "the output");
  Origins leaves;
  for (std::shared_ptr<Node>& node : nodes_behind(roots)) {
    if (dynamic_cast<Leaf*>(node.get()) != nullptr) leaves.push_back({std::move(node)});
  }
  const Tensors gradients = backpropagate(roots, {checked_cotangent(output, cotangent)}, leaves);
  for (size_t i = 0; i < leaves.size(); ++i) {
    Tensor& total = static_cast<Leaf&>(*leaves[i].node).gradient;
    if (is_present(gradients[i]))
      total = is_present(total) ? Term(total) + gradients[i] : Term(gradients[i]);
  }
}

Tensor leaf_gradient(const Tensor& tensor) {
  check_is_real(tensor);
  const Leaf* leaf = leaf_of(tensor);
  return leaf != nullptr ? leaf->gradient : Tensor();
}

void clear_leaf_gradient(const Tensor& tensor) {
  check_is_real(tensor);
  if (Leaf* leaf = leaf_of(tensor)) leaf->gradient = {};
}

}  // namespace tensorsift::engine
