// Trackers say where a traced value came from; a guard checks that those places still hold the
// like.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "engine/tracer/values.h"

namespace tensorsift::engine::tracer {

struct Call {
  py::object function;
  py::tuple args;
  py::dict kwargs;
};

struct Tracker {
  enum class Source {
    kFunction,
    kPositional,
    kKeywords,
    kName,       // `key` in the namespace `owner`: globals, builtins or a module's.
    kCell,       // The contents of `owner`.
    kAttribute,  // `key` of the function `owner`, such as its defaults.
  };

  Source source;
  py::object owner;
  py::object key;

  py::object load(const Call& call) const;  // Null if nothing is there.
  void store(py::handle value) const;       // For names and cells.
  bool same_place(const Tracker& other) const;
};

// A walk over tracked values. Its signature holds all that a trace may depend on: constants by type
// and bits, tensors by type, containers by contents, and which objects are one and the same.
class Inputs {
 public:
  void add(py::handle value, int depth = 0);

  const std::string& signature() const { return signature_; }
  // Objects are numbered as first met, so equal signatures number them alike.
  const py::object& object(size_t index) const { return objects_[index]; }
  size_t index_of(py::handle object) const { return indices_.at(object.ptr()); }
  // What the signature names by address, which must outlive it.
  const std::vector<py::object>& pinned() const { return pinned_; }

 private:
  template <typename T>
  void append(const T& value);
  void append_text(std::string_view text);
  void append_address(py::handle object);
  void add_constant(py::handle value);
  void add_tensor(const Tensor& tensor);
  bool number(py::handle value);  // False if it was met before.

  std::string signature_;
  std::vector<py::object> objects_;
  std::vector<py::object> pinned_;
  std::unordered_map<PyObject*, size_t> indices_;
};

struct Guard {
  std::vector<Tracker> trackers;
  std::string signature;
  std::vector<py::object> pinned;

  // The call's inputs, if it may reuse the trace.
  std::optional<Inputs> check(const Call& call) const;
};

}  // namespace tensorsift::engine::tracer
