// The ways in which evaluation stops without a value.
#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace tensorsift {

// The program raises, and every correct implementation must raise too.
struct Raises : std::runtime_error {
  // `python_class` is empty where frameworks promise an error but differ on its class.
  explicit Raises(const std::string& message, std::string python_class = "")
      : std::runtime_error(message), python_class(std::move(python_class)) {}
  std::string python_class;
};

// A range of allowed values reached a branch, a loop count, an index or a shape.
struct Undecided : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The dialect promises nothing about this program: it is outside the case language.
struct Unmodelled : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline void require_modelled(bool condition, const char* what) {
  if (!condition) throw Unmodelled(what);
}

inline void raise_unless(bool condition, const char* message, const char* python_class = "") {
  if (!condition) throw Raises(message, python_class);
}

}  // namespace tensorsift
