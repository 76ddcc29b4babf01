#include "engine/tracer/frame.h"

#include "engine/faults/tracer.h"

namespace tensorsift::engine::tracer {
namespace {

// Null if the parameter has none.
py::object default_of(const Code& code, size_t slot,
                      const std::function<py::object(const char*)>& attribute) {
  const size_t positional = code.raw()->co_argcount;
  const py::object defaults = attribute(slot < positional ? "__defaults__" : "__kwdefaults__");
  if (defaults.is_none()) return {};
  if (slot >= positional)
    return borrow(PyDict_GetItem(defaults.ptr(), code.local_name(slot).ptr()));
  const size_t count = py::len(defaults);
  if (count < positional - slot) return {};
  if (faults::kDefaultsBoundBackwards.is_on()) return py::tuple(defaults)[positional - slot - 1];
  return py::tuple(defaults)[count - (positional - slot)];
}

}  // namespace

py::object Frame::pop() {
  py::object value = std::move(stack.back());
  stack.pop_back();
  return value;
}

py::tuple Frame::pop_tuple(size_t count) {
  py::tuple items(count);
  while (count > 0) items[--count] = pop();
  return items;
}

void Frame::enter_handler(const Handler& handler, py::object exception) {
  stack.resize(handler.stack_depth);
  if (handler.pushes_position) push(py::none());
  push(std::move(exception));
  next = handler.target;
}

std::optional<Frame> make_frame(const Call& call, const Code& code,
                                const std::function<py::object(const char*)>& attribute) {
  const PyCodeObject* raw = code.raw();
  const size_t positional = raw->co_argcount;
  Frame frame{call.function, std::vector<py::object>(code.local_count())};
  const py::dict unused = checked(PyDict_Copy(call.kwargs.ptr()));
  size_t slot = 0;
  for (; slot < positional + raw->co_kwonlyargcount; ++slot) {
    const bool by_position = slot < positional && slot < call.args.size();
    const bool by_name = slot >= raw->co_posonlyargcount && !unused.empty() &&
                         unused.contains(code.local_name(slot));
    frame.locals[slot] = by_position ? call.args[slot]
                         : by_name   ? unused.attr("pop")(code.local_name(slot))
                                     : default_of(code, slot, attribute);
    if (!frame.locals[slot] || (by_position && by_name)) return std::nullopt;
  }
  if ((raw->co_flags & CO_VARARGS) != 0) {
    frame.locals[slot++] = checked(PyTuple_GetSlice(call.args.ptr(), positional, PY_SSIZE_T_MAX));
  } else if (call.args.size() > positional) {
    return std::nullopt;
  }
  if ((raw->co_flags & CO_VARKEYWORDS) != 0) {
    if (PyArg_ValidateKeywordArguments(unused.ptr()) == 0) throw py::error_already_set();
    frame.locals[slot] = unused;
  } else if (!unused.empty()) {
    return std::nullopt;
  }
  if (raw->co_nfreevars > 0) {
    slot = code.local_count() - raw->co_nfreevars;
    for (const py::handle cell : attribute("__closure__")) frame.locals[slot++] = borrow(cell);
  }
  return frame;
}

}  // namespace tensorsift::engine::tracer
