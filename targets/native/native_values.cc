#include "targets/native/native_values.h"

#include <algorithm>

#include "reference/language/element_bytes.h"

namespace tensorsift::native {
namespace {

engine::DType to_engine(DType dtype) { return engine::dtype_from_name(name_of(dtype)).value(); }

// `NestType` is Nest or const Nest.
template <typename NestType, typename Visit>
void for_each_tensor(NestType& nest, const Visit& visit) {
  if (nest.is_tensor()) visit(nest.tensor);
  for (NestType& item : nest.items) for_each_tensor(item, visit);
}

// Numbers storages in the order in which they are met.
class StorageNumbers {
 public:
  size_t of(const Tensor& tensor) {
    const size_t number = std::ranges::find(ids_, tensor.storage_id()) - ids_.begin();
    if (number == ids_.size()) ids_.push_back(tensor.storage_id());
    return number;
  }

 private:
  absl::InlinedVector<const void*, 16> ids_;
};

void append_elements(const Tensor& tensor, std::string& bytes) {
  const size_t start = bytes.size();
  bytes.resize(start + tensor.byte_count());
  tensor.copy_bytes_to(bytes.data() + start);
}

class Snapshot {
 public:
  Value take(const Nest& nest) {
    if (nest.kind == Value::Kind::kNone) return {};
    if (nest.is_tensor()) return Value::of(take(nest.tensor));
    std::vector<Value> items;
    items.reserve(nest.items.size());
    for (const Nest& item : nest.items) items.push_back(take(item));
    return Value::of(nest.kind, std::move(items));
  }

 private:
  Array take(const Tensor& tensor) {
    bytes_.clear();
    append_elements(tensor, bytes_);
    Array array = from_bytes(bytes_, dtype_named(engine::dtype_name(tensor.dtype())).value(),
                             {tensor.shape().begin(), tensor.shape().end()});
    const size_t number = numbers_.of(tensor);
    if (number == storages_.size()) storages_.emplace_back();
    array.join_storage(storages_[number]);
    return array;
  }

  std::string bytes_;
  StorageNumbers numbers_;
  absl::InlinedVector<std::shared_ptr<Storage>, 16> storages_;
};

void append_bits(const Nest& nest, StorageNumbers& storages, std::string& bits) {
  const auto append = [&bits](auto number) {
    bits.append(reinterpret_cast<const char*>(&number), sizeof number);
  };
  append(nest.kind);
  append(nest.items.size());
  for (const Nest& item : nest.items) append_bits(item, storages, bits);
  if (!nest.is_tensor()) return;
  append(storages.of(nest.tensor));
  append(nest.tensor.dtype());
  append(nest.tensor.rank());
  for (const int64_t extent : nest.tensor.shape()) append(extent);
  append_elements(nest.tensor, bits);
}

}  // namespace

Tensors flattened(const Nest& nest) {
  Tensors tensors;
  for_each_tensor(nest, [&](const Tensor& tensor) { tensors.push_back(tensor); });
  return tensors;
}

Nest with_tensors(Nest nest, std::span<const Tensor> tensors) {
  size_t next = 0;
  for_each_tensor(nest, [&](Tensor& tensor) { tensor = tensors[next++]; });
  return nest;
}

Tensor tensor_of(const Array& array) {
  const std::string bytes = to_bytes(array);
  return Tensor::from_bytes(to_engine(array.dtype), {array.shape.begin(), array.shape.end()},
                            std::as_bytes(std::span(bytes)));
}

engine::Argument attribute_of(const Value& value) {
  if (value.kind == Value::Kind::kDType) return to_engine(value.dtype);
  if (value.kind == Value::Kind::kText) return value.text;
  if (value.is_sequence()) {
    engine::Ints integers;
    for (const Value& item : value.items()) integers.push_back(item.to_integer());
    return integers;
  }
  if (!value.array) return engine::None{};
  const Element& element = (*value.array)[0];
  switch (category_of(value.array->dtype)) {
    case Category::kBool:
      return value.to_bool();
    case Category::kInteger:
      return value.to_integer();
    case Category::kFloat:
      return static_cast<double>(element.real.point());
    default:
      return std::complex<double>(element.real.point(), element.imag.point());
  }
}

Value snapshot(const Nest& nest) { return Snapshot().take(nest); }

std::string bits_of(const Nest& nest) {
  constexpr size_t kUsualSize = 1024;
  std::string bits;
  bits.reserve(kUsualSize);
  StorageNumbers storages;
  append_bits(nest, storages, bits);
  return bits;
}

}  // namespace tensorsift::native
