#include "engine/core/error.h"

#include <array>

namespace tensorsift::engine {

std::string_view Error::python_class() const {
  static constexpr std::array<std::string_view, 7> kClasses = {
      "TypeError",           "ValueError",   "IndexError",    "ZeroDivisionError",
      "NotImplementedError", "RuntimeError", "AttributeError"};
  return kClasses[static_cast<size_t>(kind_)];
}

void fail(ErrorKind kind, std::string_view message) { throw Error(kind, std::string(message)); }

}  // namespace tensorsift::engine
