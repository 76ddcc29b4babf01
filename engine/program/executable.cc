#include "engine/program/executable.h"

#include <array>

#include "engine/program/lowering.h"
#include "engine/program/passes/passes.h"
#include "engine/program/translator.h"

namespace tensorsift::engine {
namespace {

constexpr std::array<std::string_view, 4> kPassNames = {"fold", "cse", "dce", "fuse"};
constexpr std::array<bool (*)(ir::Program&), kPassNames.size()> kPasses = {
    ir::fold_constants, ir::eliminate_common_subexpressions, ir::eliminate_dead_code,
    ir::fuse_elementwise};

void optimize(ir::Program& program, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    try {
      if (kPasses[i](program)) ir::verify(program);
    } catch (const Error& error) {
      fail(ErrorKind::kRuntime, "after pass " + std::string(kPassNames[i]) + ": " + error.what());
    }
  }
}

}  // namespace

std::span<const std::string_view> pass_names() { return kPassNames; }

Executable::Executable(legacy::Program program, ExecutionOptions options)
    : source_(std::move(program)), backend_(options.backend) {
  const size_t passes = options.passes.value_or(kPasses.size());
  if (passes > kPasses.size())
    fail(ErrorKind::kValue, "there are only " + std::to_string(kPasses.size()) + " passes");
  if (options.executor == Executor::kLegacy) return;
  ir::Program translated = translate(source_);
  optimize(translated, passes);
  lowered_ = std::make_shared<ir::KernelProgram>(
      ir::lower(std::move(translated), backend_, kernel_registry()));
}

Tensors Executable::run(std::span<const Tensor> feeds) const {
  return lowered_ ? ir::run(*lowered_, feeds) : legacy::run(source_, feeds, backend_);
}

std::string Executable::text() const {
  return lowered_ ? ir::to_string(lowered_->program) : legacy::to_string(source_);
}

}  // namespace tensorsift::engine
