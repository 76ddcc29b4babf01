// Traces by code object and resume point. Either level drops its oldest entry when it is full.
#pragma once

#include <deque>
#include <map>
#include <memory>

#include "engine/tracer/trace.h"

namespace tensorsift::engine::tracer {

// Entries are shared, since running one may evict it.
struct CachedCode {
  static constexpr size_t kMaxTraces = 20;  // For each resume point.

  explicit CachedCode(py::handle code_object) : code(decode(code_object)), liveness(code) {}
  void remember(size_t start, std::shared_ptr<const Trace> trace);

  Code code;
  Liveness liveness;
  std::map<size_t, std::deque<std::shared_ptr<const Trace>>> traces;  // By first instruction.
};

class Cache {
 public:
  static constexpr size_t kMaxCodes = 128;

  std::shared_ptr<CachedCode> entry_for(py::handle code_object);
  // Oldest code first, then by resume point.
  void for_each(const std::function<void(const CachedCode&, size_t, const Trace&)>& visit) const;

 private:
  std::deque<std::shared_ptr<CachedCode>> codes_;
};

}  // namespace tensorsift::engine::tracer
