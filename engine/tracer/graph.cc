#include "engine/tracer/graph.h"

#include <functional>

#include "engine/program/translator.h"

namespace tensorsift::engine::tracer {
namespace {

// Copies shadow objects into real ones, keeping whatever they share.
class Rebuilder {
 public:
  // `on_new_tensor` meets each placeholder that `substitute` was not told of, once.
  explicit Rebuilder(std::function<void(py::handle)> on_new_tensor = {})
      : on_new_tensor_(std::move(on_new_tensor)) {}

  const py::object& substitute(py::handle shadow, py::object real) {
    return real_by_shadow_[shadow.ptr()] = std::move(real);
  }

  py::object rebuild(py::handle shadow, int depth = 0) {
    if (const auto known = real_by_shadow_.find(shadow.ptr()); known != real_by_shadow_.end()) {
      return known->second;
    }
    if (depth > kMaxNesting) throw Unsupported("a result that is nested too deeply");
    switch (kind_of(shadow)) {
      case Kind::kConstant:
        return borrow(shadow);
      case Kind::kTensor:
        on_new_tensor_(shadow);
        return substitute(shadow, borrow(shadow));
      case Kind::kTuple:
        return substitute(shadow, py::tuple(refill(py::list(), shadow, depth)));
      case Kind::kList:
        return refill(substitute(shadow, py::list()), shadow, depth);
      case Kind::kDict:
        return refill(substitute(shadow, py::dict()), shadow, depth);
      case Kind::kNamespace: {
        py::object real = substitute(shadow, foreign_types().simple_namespace());
        refill(real.attr("__dict__"), shadow.attr("__dict__"), depth);
        return real;
      }
      case Kind::kFixed:
        if (PyType_Check(shadow.ptr())) return borrow(shadow);
        break;
      case Kind::kOpaque:
        break;
    }
    throw Unsupported("a result of type " + type_name(shadow));
  }

  // Gives the list or dict `real` the contents of `shadow`.
  py::object refill(py::object real, py::handle shadow, int depth = 0) {
    real.attr("clear")();
    if (PyDict_Check(shadow.ptr())) {
      for (const auto& [key, value] : py::reinterpret_borrow<py::dict>(shadow)) {
        const py::object real_key = rebuild(key, depth + 1);
        real[real_key] = rebuild(value, depth + 1);
      }
    } else {
      for (const py::handle item : shadow) {
        checked(PyList_Append(real.ptr(), rebuild(item, depth + 1).ptr()));
      }
    }
    return real;
  }

 private:
  std::function<void(py::handle)> on_new_tensor_;
  std::unordered_map<PyObject*, py::object> real_by_shadow_;
};

}  // namespace

Graph::Graph(py::object result, const Variables& variables, Recorder& recorder)
    : shadows_(variables.shadows()), result_(std::move(result)) {
  // A rehearsal of `run` on the shadows themselves finds the tensors that must be fetched.
  Rebuilder rehearsal([&](py::handle placeholder) {
    fetched_.push_back(borrow(placeholder));
    recorder.fetch(unwrap_tensor(placeholder));
  });
  for (const Shadow& shadow : shadows_) {
    rehearsal.substitute(shadow.value, shadow.value);
    if (is_tensor_object(shadow.value)) fed_inputs_.push_back(shadow.input);
    if (shadow.changed()) changed_.push_back(shadow);
  }
  for (const Shadow& shadow : changed_)
    rehearsal.refill(py::type::of(shadow.value)(), shadow.value);
  for (const Variable& variable : variables.all()) {
    if (!variable.written) continue;
    written_.push_back(variable);
    rehearsal.rebuild(variable.value);
  }
  rehearsal.rebuild(result_);
  program_ = translate(recorder.take_program());
}

py::object Graph::run(const Inputs& inputs) const {
  Tensors feeds;
  for (const size_t input : fed_inputs_) feeds.push_back(unwrap_tensor(inputs.object(input)));
  // The simulator lets nothing that may fail here follow a side effect, so none is owed if it does.
  const Tensors outputs = ir::run(program_, feeds);

  Rebuilder rebuilder;
  for (const Shadow& shadow : shadows_)
    rebuilder.substitute(shadow.value, inputs.object(shadow.input));
  for (size_t i = 0; i < outputs.size(); ++i) rebuilder.substitute(fetched_[i], wrap(outputs[i]));
  for (const Shadow& shadow : changed_) rebuilder.refill(inputs.object(shadow.input), shadow.value);
  for (const Variable& variable : written_)
    variable.tracker.store(rebuilder.rebuild(variable.value));
  return rebuilder.rebuild(result_);
}

}  // namespace tensorsift::engine::tracer
