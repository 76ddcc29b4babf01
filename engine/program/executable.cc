#include "engine/program/executable.h"

#include "engine/program/translator.h"

namespace tensorsift::engine {

std::span<const std::string_view> pass_names() { return {}; }

Executable::Executable(legacy::Program program, ExecutionOptions options)
    : source_(std::move(program)) {
  if (options.executor == Executor::kIr)
    translated_ = std::make_shared<ir::Program>(translate(source_));
}

Tensors Executable::run(std::span<const Tensor> feeds) const {
  return translated_ ? ir::run(*translated_, feeds) : legacy::run(source_, feeds);
}

std::string Executable::text() const {
  return translated_ ? ir::to_string(*translated_) : legacy::to_string(source_);
}

}  // namespace tensorsift::engine
