#include "engine/tracer/cache.h"

namespace tensorsift::engine::tracer {
namespace {

template <typename Entry>
void push_bounded(std::deque<Entry>& entries, Entry entry, size_t limit) {
  entries.push_back(std::move(entry));
  if (entries.size() <= limit) return;
  // Released only after the erase, since that may run finalizers which call back in.
  const Entry evicted = std::move(entries.front());
  entries.pop_front();
}

}  // namespace

void CachedCode::remember(size_t start, std::shared_ptr<const Trace> trace) {
  push_bounded(traces[start], std::move(trace), kMaxTraces);
}

std::shared_ptr<CachedCode> Cache::entry_for(py::handle code_object) {
  for (const auto& entry : codes_) {
    if (entry->code.object.is(code_object)) return entry;
  }
  auto entry = std::make_shared<CachedCode>(code_object);
  push_bounded(codes_, entry, kMaxCodes);
  return entry;
}

void Cache::for_each(
    const std::function<void(const CachedCode&, size_t, const Trace&)>& visit) const {
  for (const auto& entry : codes_) {
    for (const auto& [start, traces] : entry->traces) {
      for (const auto& trace : traces) visit(*entry, start, *trace);
    }
  }
}

}  // namespace tensorsift::engine::tracer
