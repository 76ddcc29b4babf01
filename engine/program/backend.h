#pragma once

namespace tensorsift::engine {

enum class Backend { kCpu, kCuda };

}  // namespace tensorsift::engine
