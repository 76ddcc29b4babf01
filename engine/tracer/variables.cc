#include "engine/tracer/variables.h"

#include <algorithm>

#include "engine/faults/tracer.h"
#include "engine/tracer/stand_in.h"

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
  const bool is_list = PyList_Check(value.ptr());
  if (faults::kLostDictOverwrite.is_on() && !is_list && !is_attributes) {
    return now.size() != before.size();
  }
  const auto [old_end, new_end] =
      std::mismatch(before.begin(), before.end(), now.begin(), now.end(),
                    [](py::handle a, py::handle b) { return a.is(b); });
  if (faults::kLostListAppend.is_on() && is_list) return old_end != before.end();
  return old_end != before.end() || new_end != now.end();
}

Frame Variables::enter(const Frame& real, const Liveness& liveness) {
  inputs_.add_frame(real, liveness);
  Frame frame{.function = shadow_of(real.function),
              .handled_exception = shadow_of(real.handled_exception),
              .next = real.next};
  for (size_t slot = 0; slot < real.locals.size(); ++slot) {
    frame.locals.push_back(liveness.is_live(slot, real.next) ? shadow_of(real.locals[slot])
                                                             : py::object());
  }
  for (const py::object& value : real.stack) frame.push(shadow_of(value));
  return frame;
}

Variable* Variables::find(Tracker& tracker) {
  if (tracker.source != Tracker::Source::kName) {
    tracker.owner_input = inputs_.index_of(tracker.owner).value();
  }
  const auto found = std::ranges::find_if(
      variables_, [&](const Variable& variable) { return variable.tracker.same_place(tracker); });
  return found == variables_.end() ? nullptr : &*found;
}

py::object Variables::read(Tracker tracker) {
  if (const Variable* known = find(tracker)) return known->value;
  const py::object real = tracker.load(inputs_);
  const bool is_trusted = tracker.source == Tracker::Source::kName ? faults::kStaleGlobal.is_on()
                                                                   : faults::kStaleCell.is_on();
  if (!is_trusted || !real || kind_of(real) != Kind::kConstant) {
    guarded_.push_back(tracker);
    inputs_.add(real);
  }
  variables_.push_back({std::move(tracker), shadow_of(real)});
  return variables_.back().value;
}

Variable& Variables::write(Tracker tracker, py::object value) {
  Variable* variable = find(tracker);
  if (variable == nullptr) variable = &variables_.emplace_back(std::move(tracker));
  variable->value = std::move(value);
  variable->written = true;
  return *variable;
}

bool Variables::has_side_effects() const {
  return std::ranges::any_of(variables_, &Variable::written) ||
         std::ranges::any_of(shadows_, &Shadow::changed);
}

size_t Variables::adopt(py::handle real, py::object shadow) {
  shadow_by_real_[real.ptr()] = shadow;
  shadows_.push_back({inputs_.index_of(real).value(), std::move(shadow)});
  return shadows_.size() - 1;
}

py::object Variables::stand_in_for(py::handle real) {
  has_stand_ins_ = true;
  return shadows_[adopt(real, make_stand_in(real))].value;
}

// A list or dict is adopted before it is filled, since it may contain itself.
size_t Variables::fill(py::handle real, const py::object& shadow) {
  const size_t slot = adopt(real, shadow);
  if (PyList_Check(real.ptr())) {
    for (const py::handle item : real) checked(PyList_Append(shadow.ptr(), shadow_of(item).ptr()));
  } else {
    for (const auto& [key, value] : py::reinterpret_borrow<py::dict>(real)) {
      const py::object shadow_key = shadow_of(key);
      shadow[shadow_key] = shadow_of(value);
    }
  }
  shadows_[slot].original_contents = contents_of(shadow);
  return slot;
}

py::object Variables::shadow_parts(py::handle real) {
  py::list parts;
  for (const py::handle part : parts_of(real)) parts.append(shadow_of(part));
  // A cycle through one of the parts has come back to it already.
  if (shadow_by_real_.contains(real.ptr())) return shadow_of(real);
  if (kind_of(real) == Kind::kMethod && is_stand_in(parts[0])) return stand_in_for(real);
  return shadows_[adopt(real, with_parts(real, parts))].value;
}

py::object Variables::shadow_namespace(py::handle real) {
  const py::object attributes = real.attr("__dict__");
  if (inputs_.kind(inputs_.index_of(attributes).value()) != Kind::kDict ||
      shadow_by_real_.contains(attributes.ptr())) {
    return stand_in_for(real);
  }
  py::object shadow = foreign_types().simple_namespace();
  adopt(real, shadow);
  const size_t slot = fill(attributes, shadow.attr("__dict__"));
  shadows_[slot].is_attributes = true;
  if (faults::kLostAttributeWrite.is_on()) shadows_[slot].original_contents = py::object();
  return shadow;
}

py::object Variables::shadow_of(py::handle real) {
  if (const auto known = shadow_by_real_.find(real.ptr()); known != shadow_by_real_.end()) {
    return known->second;
  }
  const std::optional<size_t> input = inputs_.index_of(real);
  if (!input) return borrow(real);
  switch (inputs_.kind(*input)) {
    case Kind::kTensor:
      return shadows_[adopt(real, wrap(recorder_.feed(unwrap_tensor(real))))].value;
    case Kind::kTuple:
    case Kind::kSlice:
    case Kind::kMethod:
      return shadow_parts(real);
    case Kind::kList:
      return shadows_[fill(real, py::list())].value;
    case Kind::kDict:
      return shadows_[fill(real, py::dict())].value;
    case Kind::kNamespace:
      return shadow_namespace(real);
    case Kind::kOpaque:
      return stand_in_for(real);
    default:  // Only trackers look inside the rest, so each can stand for itself.
      return shadows_[adopt(real, borrow(real))].value;
  }
}

}  // namespace tensorsift::engine::tracer
