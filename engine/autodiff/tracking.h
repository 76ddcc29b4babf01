// Builds the graph as operators are applied, to real tensors or to a program's placeholders.
#pragma once

#include "engine/autodiff/node.h"

namespace tensorsift::engine::autodiff {

// Executes the operator, and gives its result a history if an argument requires gradients.
Tensors track(const Operator& op, Arguments bound);

// Records the operator, and only marks the placeholders that would require gradients.
Tensors record_with_flags(const Operator& op, Arguments bound);

// The tensor's history, brought up to date with writes through other views of its storage.
Origin origin_of(const Tensor& tensor);
// Says that `origin`, which may have no node, accounts for all that the tensor now holds.
void set_origin(const Tensor& tensor, Origin origin);
// Tells every view of the storage that `target` was written: itself too, as it may overlap itself.
void log_write(const Tensor& target);

// The tensor's node if it is a leaf, or null.
Leaf* leaf_of(const Tensor& tensor);

// The same elements in the same layout, with no history, and unaffected by later changes of layout.
Tensor snapshot(const Tensor& tensor);

}  // namespace tensorsift::engine::autodiff
