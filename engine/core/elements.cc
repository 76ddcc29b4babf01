#include "engine/core/elements.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "engine/core/device_backend.h"
#include "engine/core/error.h"
#include "engine/core/narrow_float.h"
#include "engine/faults/kernels.h"

namespace tensorsift::engine {
namespace {

// Not `bool`, since raw bytes from a caller may hold any value.
enum class BoolByte : uint8_t {};

template <typename T>
concept Narrow = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

// C++ leaves out-of-range conversion undefined; here NaN gives zero and the rest saturate.
int64_t truncate(double value) {
  if (std::isnan(value)) return 0;
  if (value >= 0x1p63) return std::numeric_limits<int64_t>::max();
  if (value <= -0x1p63) return std::numeric_limits<int64_t>::min();
  return static_cast<int64_t>(value);
}

template <typename To, typename From>
To convert(From value) {
  if constexpr (std::is_same_v<From, BoolByte>) {
    return convert<To>(int64_t{value != BoolByte{}});
  } else if constexpr (Narrow<From>) {
    return convert<To>(value.widen());
  } else if constexpr (std::is_same_v<To, BoolByte>) {
    return static_cast<BoolByte>(value != From{});
  } else if constexpr (Complex<From> && !Complex<To>) {
    return convert<To>(value.real());
  } else if constexpr (Complex<To> && !Complex<From>) {
    return To(static_cast<To::value_type>(value));
  } else if constexpr (std::is_integral_v<To> && Float<From>) {
    return static_cast<To>(truncate(value));
  } else {
    return static_cast<To>(value);
  }
}

template <typename Visitor>
void with_storage_type(DType dtype, const Visitor& visit) {
  switch (dtype) {
      // clang-format off
    case DType::kBool: return visit(BoolByte{});
    case DType::kInt8: return visit(int8_t{});
    case DType::kInt16: return visit(int16_t{});
    case DType::kInt32: return visit(int32_t{});
    case DType::kInt64: return visit(int64_t{});
    case DType::kUInt8: return visit(uint8_t{});
    case DType::kFloat16: return visit(Float16{});
    case DType::kBFloat16: return visit(BFloat16{});
    case DType::kFloat32: return visit(float{});
    case DType::kFloat64: return visit(double{});
    case DType::kComplex64: return visit(std::complex<float>{});
    case DType::kComplex128: return visit(std::complex<double>{});
      // clang-format on
  }
}

// A tensor's elements in C order, as runs at one stride. A contiguous tensor is a single run.
struct Runs {
  explicit Runs(const Tensor& tensor) {
    if (tensor.numel() == 0) return;
    size_t outer = tensor.rank();
    for (; outer > 0; --outer) {
      const int64_t extent = tensor.shape()[outer - 1];
      if (length == 1) stride = tensor.strides()[outer - 1];
      if (extent != 1 && tensor.strides()[outer - 1] != stride * length) break;
      length *= extent;
    }
    if (outer == 0) {
      starts.push_back(tensor.offset());
      return;
    }
    Layout layout = tensor.layout();
    layout.shape.resize(outer);
    layout.strides.resize(outer);
    const std::vector<int64_t> positions = tensor.view(std::move(layout)).positions();
    starts.assign(positions.begin(), positions.end());
  }

  Ints starts;
  int64_t length = 1;
  int64_t stride = 1;
};

// Calls `visit` with each element's number in C order, and its address.
template <typename Stored, typename Byte, typename Visitor>
void for_each_element(const Runs& runs, Byte* storage, const Visitor& visit) {
  const int64_t length = runs.length;
  const int64_t step = runs.stride * int64_t{sizeof(Stored)};
  size_t next = 0;
  for (const int64_t start : runs.starts) {
    Byte* const first = storage + start * sizeof(Stored);
    for (int64_t i = 0; i < length; ++i) visit(next++, first + i * step);
  }
}

bool is_same_view(const Tensor& a, const Tensor& b) {
  return a.storage_id() == b.storage_id() && a.strides() == b.strides() &&
         (a.offset() == b.offset() || faults::kCopyWithinStorageSkipped.is_on());
}

template <typename T>
Tensor scalar_tensor(DType dtype, T value) {
  return Tensor::from_bytes(dtype, {}, std::as_bytes(std::span(&value, 1)));
}

}  // namespace

template <typename T>
std::vector<T> load(const Tensor& tensor) {
  const std::byte* storage = tensor.storage().read();
  const Runs runs(tensor);
  std::vector<T> values(tensor.numel());
  with_storage_type(tensor.dtype(), [&]<typename Stored>(Stored) {
    for_each_element<Stored>(runs, storage, [data = values.data()](size_t i, auto* address) {
      Stored stored;
      std::memcpy(&stored, address, sizeof stored);
      data[i] = convert<T>(stored);
    });
  });
  return values;
}

template <typename T>
T load_scalar(const Argument& scalar, DType dtype) {
  T result;
  with_storage_type(dtype, [&]<typename Stored>(Stored stored) {
    if (const auto* real = std::get_if<double>(&scalar)) {
      stored = convert<Stored>(*real);
    } else if (const auto* complex = std::get_if<std::complex<double>>(&scalar)) {
      stored = convert<Stored>(*complex);
    } else {
      const auto* truth = std::get_if<bool>(&scalar);
      stored = convert<Stored>(truth != nullptr ? int64_t{*truth} : std::get<int64_t>(scalar));
    }
    result = convert<T>(stored);
  });
  return result;
}

template <typename T>
void store(const Tensor& tensor, const std::vector<T>& values) {
  std::byte* storage = tensor.storage().write();
  if (tensor.numel() != values.size()) fail(ErrorKind::kRuntime, "wrong number of elements");
  const Runs runs(tensor);
  with_storage_type(tensor.dtype(), [&]<typename Stored>(Stored) {
    for_each_element<Stored>(runs, storage, [data = values.data()](size_t i, std::byte* address) {
      const auto stored = convert<Stored>(data[i]);
      std::memcpy(address, &stored, sizeof stored);
    });
  });
}

template std::vector<int64_t> load(const Tensor&);
template std::vector<float> load(const Tensor&);
template std::vector<double> load(const Tensor&);
template std::vector<std::complex<float>> load(const Tensor&);
template std::vector<std::complex<double>> load(const Tensor&);
template int64_t load_scalar(const Argument&, DType);
template float load_scalar(const Argument&, DType);
template double load_scalar(const Argument&, DType);
template std::complex<float> load_scalar(const Argument&, DType);
template std::complex<double> load_scalar(const Argument&, DType);
template void store(const Tensor&, const std::vector<int64_t>&);
template void store(const Tensor&, const std::vector<float>&);
template void store(const Tensor&, const std::vector<double>&);
template void store(const Tensor&, const std::vector<std::complex<float>>&);
template void store(const Tensor&, const std::vector<std::complex<double>>&);

void copy_elements(const Tensor& target, const Tensor& source, std::span<const int64_t> positions) {
  const Runs runs(target);
  const std::byte* from = source.storage().read();
  with_storage_type(target.dtype(), [&]<typename Stored>(Stored) {
    for_each_element<Stored>(runs, target.storage().write(), [&](size_t i, std::byte* address) {
      std::memmove(address, from + positions[i] * sizeof(Stored), sizeof(Stored));
    });
  });
}

void assign(const Tensor& target, const Tensor& source) {
  const Tensor from = source.broadcast_to(target.shape());
  if (target.numel() == 0 || is_same_view(target, from)) return;
  if (DeviceBackend* device = running_device()) return device->assign(target, from);
  const bool shares_storage = from.storage_id() == target.storage_id();
  if (from.dtype() != target.dtype() ||
      (shares_storage && !faults::kOverlappingCopyStreams.is_on())) {
    with_compute_type(from.dtype(), [&]<typename T>(T) { store(target, load<T>(from)); });
  } else if (!shares_storage && from.is_contiguous() && target.is_contiguous()) {
    from.copy_bytes_to(target.storage().write() + target.offset() * item_size(target.dtype()));
  } else {
    copy_elements(target, from, from.positions());
  }
}

Tensor copy_as(const Tensor& tensor, DType dtype) {
  Tensor copy = Tensor::zeros(dtype, tensor.shape());
  assign(copy, tensor);
  return copy;
}

Tensor as_tensor(const Argument& operand) {
  if (const auto* value = std::get_if<bool>(&operand)) return scalar_tensor(DType::kBool, *value);
  if (const auto* value = std::get_if<int64_t>(&operand)) {
    return scalar_tensor(DType::kInt64, *value);
  }
  if (const auto* value = std::get_if<double>(&operand)) {
    return scalar_tensor(DType::kFloat64, *value);
  }
  if (const auto* value = std::get_if<std::complex<double>>(&operand)) {
    return scalar_tensor(DType::kComplex128, *value);
  }
  return std::get<Tensor>(operand);
}

}  // namespace tensorsift::engine
