#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace tensorsift::engine {

enum class ErrorKind {
  kType,
  kValue,
  kIndex,
  kZeroDivision,
  kNotImplemented,
  kRuntime,
  kAttribute
};

// The only exception the engine throws on purpose.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}

  ErrorKind kind() const { return kind_; }
  // The Python class that the bindings raise, such as "TypeError".
  std::string_view python_class() const;

 private:
  ErrorKind kind_;
};

[[noreturn]] void fail(ErrorKind kind, std::string_view message);

}  // namespace tensorsift::engine
