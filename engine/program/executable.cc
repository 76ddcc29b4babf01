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

Executable::Executable(std::shared_ptr<const legacy::Program> program, ExecutionOptions options)
    : source_(std::move(program)), options_(options) {
  if (options.passes > kPasses.size())
    fail(ErrorKind::kValue, "there are only " + std::to_string(kPasses.size()) + " passes");
  if (options.executor == Executor::kIr) lowered();
}

const ir::KernelProgram& Executable::lowered() const {
  std::shared_ptr<const ir::KernelProgram>& kept = lowered_[static_cast<size_t>(backend())];
  if (kept == nullptr) {
    ir::Program translated = translate(*source_);
    optimize(translated, options_.passes.value_or(kPasses.size()));
    kept = std::make_shared<ir::KernelProgram>(
        ir::lower(std::move(translated), backend(), kernel_registry()));
  }
  return *kept;
}

Tensors Executable::run(std::span<const Tensor> feeds) const {
  return options_.executor == Executor::kIr ? ir::run(lowered(), feeds)
                                            : legacy::run(*source_, feeds, backend());
}

std::string Executable::text() const {
  return options_.executor == Executor::kIr ? ir::to_string(lowered().program)
                                            : legacy::to_string(*source_);
}

}  // namespace tensorsift::engine
