#include "engine/tracer/variables.h"

#include <algorithm>

namespace tensorsift::engine::tracer {
namespace {

// A list's items, or a dict's keys and values in turn.
py::list contents_of(py::handle container) {
  if (PyList_Check(container.ptr())) return checked(PySequence_List(container.ptr()));
  py::list contents;
  for (const auto& [key, value] : py::reinterpret_borrow<py::dict>(container)) {
    contents.append(key);
    contents.append(value);
  }
  return contents;
}

}  // namespace

bool Shadow::changed() const {
  if (!original_contents) return false;
  const py::list before = original_contents;
  const py::list now = contents_of(value);
  return !std::equal(before.begin(), before.end(), now.begin(), now.end(),
                     [](py::handle a, py::handle b) { return a.is(b); });
}

Variable* Variables::find(const Tracker& tracker) {
  const auto found = std::ranges::find_if(
      variables_, [&](const Variable& variable) { return variable.tracker.same_place(tracker); });
  return found == variables_.end() ? nullptr : &*found;
}

py::object Variables::read(const Tracker& tracker) {
  if (const Variable* known = find(tracker)) return known->value;
  const py::object real = tracker.load(call_);
  guarded_.push_back(tracker);
  inputs_.add(real);
  variables_.push_back({tracker, real ? shadow_of(real, 0) : py::object()});
  return variables_.back().value;
}

void Variables::write(const Tracker& tracker, py::object value) {
  Variable* variable = find(tracker);
  if (variable == nullptr) variable = &variables_.emplace_back(tracker);
  variable->value = std::move(value);
  variable->written = true;
}

bool Variables::has_side_effects() const {
  return std::ranges::any_of(variables_, &Variable::written) ||
         std::ranges::any_of(shadows_, &Shadow::changed);
}

size_t Variables::adopt(py::handle real, py::object shadow) {
  shadow_by_real_[real.ptr()] = shadow;
  shadows_.push_back({inputs_.index_of(real), std::move(shadow)});
  return shadows_.size() - 1;
}

// A container is adopted before it is filled, since it may contain itself.
py::object Variables::fill_list(py::handle real, int depth) {
  py::list shadow;
  const size_t slot = adopt(real, shadow);
  for (const py::handle item : real) shadow.append(shadow_of(item, depth + 1));
  shadows_[slot].original_contents = contents_of(shadow);
  return std::move(shadow);
}

py::object Variables::fill_dict(py::handle real, py::object shadow, int depth) {
  // Writes through such a dict would be missed by the names that track the same entries.
  if (real.contains("__builtins__") || real.contains("__spec__") ||
      shadow_by_real_.contains(real.ptr())) {
    throw Unsupported("a dict that is also a namespace");
  }
  const size_t slot = adopt(real, shadow);
  for (const auto& [key, value] : py::reinterpret_borrow<py::dict>(real)) {
    const py::object shadow_key = shadow_of(key, depth + 1);
    shadow[shadow_key] = shadow_of(value, depth + 1);
  }
  shadows_[slot].original_contents = contents_of(shadow);
  return shadow;
}

py::object Variables::shadow_of(py::handle real, int depth) {
  if (depth > kMaxNesting) throw Unsupported("an input that is nested too deeply");
  if (const auto known = shadow_by_real_.find(real.ptr()); known != shadow_by_real_.end()) {
    return known->second;
  }
  switch (kind_of(real)) {
    case Kind::kConstant:
      return borrow(real);
    case Kind::kFixed:
      return shadows_[adopt(real, borrow(real))].value;
    case Kind::kTensor: {
      const Tensor tensor = unwrap_tensor(real);
      if (tensor.is_placeholder()) throw Unsupported("a placeholder of another program");
      return shadows_[adopt(real, wrap(recorder_.feed(tensor)))].value;
    }
    case Kind::kTuple: {
      py::list items;
      for (const py::handle item : real) items.append(shadow_of(item, depth + 1));
      return shadows_[adopt(real, py::tuple(items))].value;
    }
    case Kind::kList:
      return fill_list(real, depth);
    case Kind::kDict:
      return fill_dict(real, py::dict(), depth);
    case Kind::kNamespace: {
      py::object shadow = foreign_types().simple_namespace();
      adopt(real, shadow);
      fill_dict(real.attr("__dict__"), shadow.attr("__dict__"), depth + 1);
      return shadow;
    }
    case Kind::kOpaque:
      break;
  }
  throw Unsupported("an input of type " + type_name(real));
}

}  // namespace tensorsift::engine::tracer
