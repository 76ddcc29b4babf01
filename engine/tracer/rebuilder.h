#pragma once

#include <functional>
#include <stdexcept>
#include <unordered_map>

#include "engine/tracer/values.h"

namespace tensorsift::engine::tracer {

// The simulation made an object that has no real counterpart, such as a dict's iterator.
struct CannotRebuild : std::runtime_error {
  CannotRebuild(const std::string& reason, py::object object)
      : std::runtime_error(reason), object(std::move(object)) {}

  py::object object;
};

// Copies shadow objects into real ones, keeping whatever they share.
class Rebuilder {
 public:
  // `on_new_tensor` meets each placeholder that `substitute` was not told of, once.
  explicit Rebuilder(std::function<void(py::handle)> on_new_tensor = {})
      : on_new_tensor_(std::move(on_new_tensor)) {}

  const py::object& substitute(py::handle shadow, py::object real);
  py::object rebuild(py::handle shadow, int depth = 0);  // Null gives null.
  // Gives the list or dict `real` the contents of `shadow`.
  py::object refill(py::object real, py::handle shadow, int depth = 0);

 private:
  py::object rebuild_function(py::handle shadow, int depth);
  py::object rebuild_from_pickle_state(py::handle shadow, int depth);

  std::function<void(py::handle)> on_new_tensor_;
  // The shadow is held too, so that no temporary takes its address.
  std::unordered_map<PyObject*, std::pair<py::object, py::object>> rebuilt_;
};

}  // namespace tensorsift::engine::tracer
