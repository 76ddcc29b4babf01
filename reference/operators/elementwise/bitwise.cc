// Operators on the bits of integers.
#include "reference/operators/elementwise/elementwise.h"

namespace tensorsift {
namespace {

Real from_bits(In x, In y, uint64_t bits) {
  return x.is_point() && y.is_point() ? (*x.in)(wrap_to(bits, x.in->dtype)) : x.in->undefined();
}

// A negative count, or one of the type's width or more, is undefined.
bool is_valid_count(In count) {
  return count.low >= 0 && count.high < 8 * info(count.in->dtype).bytes;
}

}  // namespace

Rows bitwise_operators() {
  using enum Result;
  return {
      elementwise("bitwise_and", kOperands, kIntegrals, kSame,
                  [](In x, In y) { return from_bits(x, y, x.bits() & y.bits()); }),
      elementwise("bitwise_or", kOperands, kIntegrals, kSame,
                  [](In x, In y) { return from_bits(x, y, x.bits() | y.bits()); }),
      elementwise("bitwise_xor", kOperands, kIntegrals, kSame,
                  [](In x, In y) { return from_bits(x, y, x.bits() ^ y.bits()); }),
      elementwise("bitwise_not", {kX}, kIntegrals, kSame,
                  [](In x) {
                    return from_bits(x, x, x.in->dtype == DType::kBool ? x.bits() ^ 1 : ~x.bits());
                  }),
      elementwise("left_shift", kOperands, kIntegers, kSame,
                  [](In x, In y) {
                    return is_valid_count(y) ? from_bits(x, y, x.bits() << y.bits())
                                             : x.in->undefined();
                  }),
      elementwise("right_shift", kOperands, kIntegers, kSame,
                  [](In x, In y) {
                    return is_valid_count(y)
                               ? from_bits(x, y, static_cast<int64_t>(x.low) >> y.bits())
                               : x.in->undefined();
                  }),
  };
}

}  // namespace tensorsift
