// Trackers say where a traced value came from; a guard checks that those places still hold the
// like.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "engine/tracer/liveness.h"
#include "engine/tracer/values.h"

namespace tensorsift::engine::tracer {

// A walk over tracked values. Its signature holds all that a trace may depend on: constants by type
// and bits, tensors by type, containers by contents, and which objects are one and the same.
class Inputs {
 public:
  // With the signature that it should come to, the walk stops at the first difference.
  explicit Inputs(const std::string* expected = nullptr) : expected_(expected) {}

  void add(py::handle value, int depth = 0);
  // The function, the handled exception, the live locals and the stack.
  void add_frame(const Frame& frame, const Liveness& liveness);

  const std::string& signature() const { return signature_; }
  bool differs() const { return differs_; }
  // Objects are numbered as first met, so equal signatures number them alike.
  const py::object& object(size_t index) const { return objects_[index].first; }
  Kind kind(size_t index) const { return objects_[index].second; }
  std::optional<size_t> index_of(py::handle object) const;
  // What the signature names by address, which must outlive it.
  const std::vector<py::object>& pinned() const { return pinned_; }

 private:
  template <typename T>
  void append(const T& value);
  void append_bytes(std::string_view bytes);
  void append_address(py::handle object);
  void add_constant(py::handle value);
  void add_tensor(const Tensor& tensor);
  void add_list(const py::list& list, int depth);
  void add_contents(py::handle value, Kind kind, int depth);

  const std::string* expected_;
  bool differs_ = false;
  std::string signature_;
  std::vector<std::pair<py::object, Kind>> objects_;
  std::vector<py::object> pinned_;
  std::unordered_map<PyObject*, size_t> indices_;
};

// A place outside the frame.
struct Tracker {
  enum class Source {
    kName,       // `key` in the namespace `owner`: globals, builtins or a module's.
    kCell,       // The contents of `owner`.
    kAttribute,  // `key` of the function `owner`: its defaults or closure.
  };

  Source source;
  py::object owner;
  py::object key;
  size_t owner_input = 0;  // Cells and functions are found among each call's own inputs.

  py::object load(const Inputs& inputs) const;               // Null if nothing is there.
  void store(const Inputs& inputs, py::handle value) const;  // For names and cells.
  bool same_place(const Tracker& other) const;
  std::string name() const { return key ? key.cast<std::string>() : "a cell"; }
};

struct Guard {
  std::vector<Tracker> trackers;
  std::string signature;
  std::vector<py::object> pinned;

  // The frame's inputs, if it may reuse the trace.
  std::optional<Inputs> check(const Frame& frame, const Liveness& liveness) const;
};

}  // namespace tensorsift::engine::tracer
