#include "engine/program/kernel_registry.h"

#include "engine/core/device_backend.h"
#include "engine/program/selected_rows.h"

namespace tensorsift::engine {
namespace {

std::string_view name_of(const Operator& op, const Kernel& kernel) {
  return kernel.name.empty() ? op.name : kernel.name;
}

// What the tensors promote to. An operator that reads none goes by its `dtype` attribute.
std::optional<DType> key_dtype(const Definition& definition, Arguments arguments) {
  if (definition.is("random_seed")) return DType::kInt32;
  std::optional<DType> dtype;
  // Their operand is real, but their kernels are those of the complex result.
  if (definition.is("real_grad") || definition.is("imag_grad")) dtype = DType::kComplex64;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (definition.op->parameters[i].is_mutable) continue;
    for (const Tensor& tensor : tensors_in(arguments[i])) {
      if (tensor.meta().raw) return std::nullopt;
      dtype = promote(dtype.value_or(tensor.dtype()), tensor.dtype());
    }
    const auto* attribute = std::get_if<DType>(&arguments[i]);
    if (attribute != nullptr && (!dtype || definition.reads_only_meta)) return *attribute;
  }
  return dtype;
}

}  // namespace

std::string to_string(const KernelKey& key) {
  return std::string(key.backend == Backend::kCpu ? "cpu/" : "cuda/") +
         (key.layout == DataLayout::kDense ? "dense/" : "selected_rows/") +
         std::string(key.dtype ? dtype_name(*key.dtype) : "any");
}

KernelKey kernel_key(const Definition& definition, Arguments arguments, Backend backend) {
  const bool is_sparse = definition.takes_selected_rows
                             ? has_selected_rows(arguments)
                             : gives_selected_rows(definition, arguments);
  return {backend, is_sparse ? DataLayout::kSelectedRows : DataLayout::kDense,
          key_dtype(definition, arguments)};
}

KernelRegistry::KernelRegistry() {
  const KernelKey sparse{.layout = DataLayout::kSelectedRows};
  add("selected_rows", sparse, select_rows);
  add("share_data", sparse, share_rows);
  add("add_n", sparse, add_rows);
  add("random_seed", {.dtype = DType::kInt32}, [](Arguments arguments, const Metas& results) {
    return find_operator("random_seed").kernel.function(arguments, results);
  });
}

void KernelRegistry::add(std::string_view name, KernelKey key, Kernel::Function function) {
  auto entry = entries_.find(name);
  if (entry == entries_.end()) entry = entries_.try_emplace(names_.emplace_back(name)).first;
  entry->second.push_back(
      {key, {.function = std::move(function), .name = entry->first, .backend = key.backend}});
}

KernelChoice KernelRegistry::choose(const Operator& op, const Kernel& row_kernel,
                                    KernelKey key) const {
  const Kernel* kernel = row_kernel.cpu_only ? nullptr : find(op, row_kernel, key);
  if (kernel == nullptr) {
    key.backend = Backend::kCpu;
    kernel = find(op, row_kernel, key);
  }
  if (kernel == nullptr) {
    fail(ErrorKind::kRuntime,
         std::string(name_of(op, row_kernel)) + " has no kernel for " + to_string(key));
  }
  return {kernel, key};
}

const Kernel* KernelRegistry::find(const Operator& op, const Kernel& row_kernel,
                                   const KernelKey& key) const {
  bool row_serves = key.backend == Backend::kCpu && key.layout == DataLayout::kDense;
  if (const auto found = entries_.find(name_of(op, row_kernel)); found != entries_.end()) {
    for (const Entry& entry : found->second) {
      if (entry.key.backend != key.backend || entry.key.layout != key.layout) continue;
      if (!entry.key.dtype || entry.key.dtype == key.dtype) return &entry.kernel;
      row_serves = false;
    }
  }
  return row_serves ? &row_kernel : nullptr;
}

KernelRegistry& kernel_registry() {
  static KernelRegistry registry = [] {
    KernelRegistry filled;
    if (DeviceBackend* device = linked_device_backend()) device->add_kernels(filled);
    return filled;
  }();
  return registry;
}

Tensors run_eagerly(const Operator& op, Arguments bound) {
  const Kernel& row_kernel = op.kernel_for(bound);
  const Backend backend = current_backend();
  if (backend == Backend::kCpu) return op.run(row_kernel, bound);
  // By name, since a gradient operator holds a copy of its row.
  const KernelKey key{.backend = backend, .dtype = key_dtype(definition_of(op.name), bound)};
  return op.run(*kernel_registry().choose(op, row_kernel, key).kernel, bound);
}

}  // namespace tensorsift::engine
