#include "engine/core/storage.h"

namespace tensorsift::engine {

void Storage::bring_to_host() {
  host_ = std::make_unique<std::byte[]>(size_);
  if (device_ != nullptr) device_->download({host_.get(), size_});
}

}  // namespace tensorsift::engine
