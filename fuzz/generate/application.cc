#include "fuzz/generate/application.h"

#include <algorithm>
#include <numeric>

#include "fuzz/generate/operands.h"

namespace tensorsift {
namespace {

using Kind = Node::Kind;

Shape draw_factorization(Choices& choices, int64_t size) {
  if (size == 0) return choices.pick<Shape>({{0}, {0, 3}, {2, 0}});
  Shape shape(choices.between(size == 1 ? 0 : 1, 3), 1);
  for (int64_t factor = 2, rest = size; rest > 1; ++factor) {
    for (; rest % factor == 0; rest /= factor) shape[choices.below(shape.size())] *= factor;
  }
  if (!shape.empty() && choices.percent(25)) shape[choices.below(shape.size())] = -1;
  return shape;
}

// Any small number divides 0.
int64_t draw_divisor(Choices& choices, int64_t number) {
  int64_t divisor = choices.between(1, 4);
  while (number % divisor != 0) --divisor;
  return divisor;
}

// Draws the operands of one application in turn; later ones fit the earlier.
class OperandDrawer {
 public:
  OperandDrawer(CaseBuilder& builder, const Operator& row, bool careless)
      : builder_(builder),
        choices_(builder.choices),
        row_(row),
        support_(*builder.dialect().support(row)),
        careless_(careless) {}

  Node application() {
    Node node{Kind::kApply, row_.name, {}, draw_form()};
    dtypes_ = support_.dtypes & builder_.dtypes;
    if (dtypes_.empty()) dtypes_ = support_.dtypes;
    x_ = Array::zeros(draw_dtype(choices_, dtypes_), {});
    // The first tensor settles shape and dtype for all, wherever it stands.
    const auto first = std::ranges::find_if(row_.parameters, is_promoted, &Parameter::role);
    if (first != row_.parameters.end()) {
      first_tensor_ = row_.rank && !careless_ ? tensor_of_rank(*row_.rank)
                                              : some_tensor(builder_, dtypes_, least_rank());
      x_ = *builder_.peek(first_tensor_)->array;
      // What is written to stays a variable.
      if (node.form != Form::kInplace && wants_sparse_rows()) first_tensor_ = sparse_rows();
    }
    for (const Parameter& parameter : row_.parameters) {
      const bool is_first = &parameter == first.base() && parameter.role != Role::kTensors;
      node.children.push_back(is_first ? first_tensor_ : operand(parameter));
    }
    if (node.form == Form::kOperator && node.children.size() == 2 && choices_.percent(35) &&
        row_.parameters[1].role == Role::kOperand) {
      std::swap(node.children[0], node.children[1]);
    }
    if (node.form == Form::kOut) add_destination(node);
    return node;
  }

 private:
  Form draw_form() {
    const bool may_write = builder_.features.has(Feature::kMutation) &&
                           builder_.features.has(Feature::kInPlaceOperators);
    for (int attempt = 0; attempt < 200; ++attempt) {
      const auto form = static_cast<Form>(choices_.weighted(
          {30, 25, 60, may_write ? builder_.write_percent : 0, may_write ? 4 : 0}));
      if (support_.has(form)) return form;
    }
    return Form::kInplace;
  }

  int least_rank() const {
    const bool needs_an_axis = std::ranges::any_of(row_.parameters, [](const Parameter& one) {
      return (one.role == Role::kDim || one.role == Role::kDims) &&
             !(one.default_value && one.default_value->is_none());
    });
    return careless_ ? 0 : std::max<int>(row_.least_rank, needs_an_axis);
  }

  void add_destination(Node& node) {
    node.form = Form::kFunction;
    const std::optional<Value> result = builder_.peek(node);
    if (!result || !result->array) return;
    node.form = Form::kOut;
    node.children.push_back(new_tensor(builder_, result->array->dtype, result->array->shape));
  }

  Node tensor(DType dtype, const Shape& shape) {
    const auto fits = [&](const Value& value) {
      return value.is_tensor() && value.array->dtype == dtype && value.array->shape == shape;
    };
    const auto variable = choices_.percent(55) ? builder_.pick_variable(fits) : std::nullopt;
    return variable ? *variable
                    : new_tensor(builder_, dtype, careless_ ? draw_shape(choices_) : shape);
  }

  Node tensor_of_rank(int rank) {
    const auto fits = [&](const Value& value) {
      return value.is_tensor() && value.array->rank() == rank &&
             dtypes_.contains(value.array->dtype);
    };
    if (const auto variable = choices_.percent(60) ? builder_.pick_variable(fits) : std::nullopt)
      return *variable;
    // The last extents share a factor, so that they can be cut into blocks.
    const int64_t block = choices_.pick({1, 2, 2, 3});
    Shape shape(rank);
    for (int i = 0; i < rank; ++i)
      shape[i] = choices_.between(1, 2 + (i == 0)) * (i > 0 ? block : 1);
    if (choices_.percent(25)) shape[choices_.below(rank)] = draw_extent(choices_);
    return new_tensor(builder_, x_.dtype, shape);
  }

  bool wants_sparse_rows() {
    return row_.takes_sparse_rows && is_float(x_.dtype) && x_.rank() > 0 && x_.shape[0] > 0 &&
           std::ranges::count(builder_.profile.operators, "selected_rows", &Operator::name) > 0 &&
           choices_.percent(35);
  }

  // A tensor like the first, made from a few rows.
  Node sparse_rows() {
    Shape shape = x_.shape;
    shape[0] = choices_.between(1, 4);
    return {Kind::kApply,
            "selected_rows",
            {tensor(x_.dtype, shape), indices({shape[0]}, x_.shape[0]), whole(x_.shape[0])}};
  }

  // Another member of a list of tensors.
  Node list_member() {
    if (wants_sparse_rows()) return sparse_rows();
    const bool is_skipped = row_.takes_sparse_rows && choices_.percent(8);
    return tensor(peer_dtype(), is_skipped ? Shape{0} : x_.shape);
  }

  DType state_dtype() const { return is_half(x_.dtype) ? DType::kFloat32 : x_.dtype; }

  DType peer_dtype() {
    return support_.mixes_dtypes && choices_.percent(22) ? draw_dtype(choices_, dtypes_) : x_.dtype;
  }

  // Of another dtype and without axes, which makes it weak in some frameworks' promotion.
  Node zero_dim_peer() {
    const DType widest = python_dtype(category_of(x_.dtype));
    const DType dtype =
        dtypes_.contains(widest) && choices_.percent(60) ? widest : draw_dtype(choices_, dtypes_);
    return new_tensor(builder_, dtype, {});
  }

  Node peer() {
    if (support_.mixes_dtypes && choices_.percent(10)) return zero_dim_peer();
    const auto fits = [this](const Value& value) {
      return value.is_tensor() && value.array->rank() <= x_.rank() &&
             dtypes_.contains(value.array->dtype) &&
             std::equal(value.array->shape.rbegin(), value.array->shape.rend(), x_.shape.rbegin(),
                        [](int64_t a, int64_t b) { return a == b || a == 1; });
    };
    const auto variable = choices_.percent(40) ? builder_.pick_variable(fits) : std::nullopt;
    return variable ? *variable : tensor(peer_dtype(), draw_broadcastable(choices_, x_.shape));
  }

  Category scalar_category() {
    if (choices_.percent(25)) return static_cast<Category>(choices_.weighted({10, 40, 40, 10}));
    return static_cast<Category>(std::max<int>(
        static_cast<int>(category_of(x_.dtype)) - choices_.percent(30), x_.dtype != DType::kBool));
  }

  int64_t axis(int rank) {
    if (careless_ && choices_.percent(50)) return choices_.between(-rank - 2, rank + 1);
    axis_ = static_cast<int>(choices_.below(std::max(rank, 1)));
    return choices_.percent(30) ? axis_ - rank : axis_;
  }

  int64_t extent() const { return axis_ >= 0 && axis_ < x_.rank() ? x_.shape[axis_] : x_.size(); }

  // A small integer, which a snippet may pass in or give as a NumPy scalar.
  Node whole(int64_t value) {
    const bool is_argument =
        builder_.features.has(Feature::kPlainArguments) && choices_.percent(12);
    return is_argument ? builder_.parameter(integer_node(value)) : integer_node(value);
  }

  Node indices(const Shape& shape, int64_t bound) {
    index_shape_ = shape;
    return builder_.parameter(Node::literal(Value::of(draw_indices(choices_, shape, bound))));
  }

  Shape with_extent(int64_t length) const {
    Shape shape = x_.shape;
    if (axis_ >= 0 && axis_ < x_.rank()) shape[axis_] = length;
    return shape;
  }

  Node tensor_operand(Role role) {
    const int64_t last = x_.rank() > 0 ? x_.shape.back() : 1;
    switch (role) {
      case Role::kTensors: {
        Node list = Node::of(Kind::kList, {first_tensor_});
        for (int64_t i = choices_.between(0, 2); i > 0; --i) list.children.push_back(list_member());
        choices_.shuffle(list.children);
        return list;
      }
      case Role::kMatching:
        return tensor(x_.dtype, x_.shape);
      case Role::kVector:
        return tensor(x_.dtype, {draw_extent(choices_)});
      case Role::kMatrix: {
        Shape shape = {last, choices_.pick<int64_t>({1, 2, 3, 4, 17})};
        if (x_.rank() > 2 && choices_.percent(50))
          shape.insert(shape.begin(), x_.shape.begin(), x_.shape.end() - 2);
        return tensor(x_.dtype, choices_.percent(15) ? Shape{last} : shape);
      }
      case Role::kWeight: {
        // Dense weights meet the last axis; a kernel meets the channels and fits in the rest.
        Shape shape = {choices_.between(1, 4), last};
        if (x_.rank() > 2 && row_.parameters.size() > 2) {
          shape[1] = x_.shape[1];
          for (int i = 2; i < x_.rank(); ++i)
            shape.push_back(choices_.between(1, std::clamp<int64_t>(x_.shape[i], 1, 3)));
        }
        return tensor(x_.dtype, shape);
      }
      case Role::kSource:
        return tensor(x_.dtype, index_shape_.size() == x_.rank() ? index_shape_
                                                                 : with_extent(index_shape_[0]));
      case Role::kContents:
        return tensor(choices_.percent(50) ? x_.dtype : draw_dtype(choices_, dtypes_),
                      draw_broadcastable(choices_, x_.shape));
      case Role::kMask:
        return tensor(DType::kBool, draw_broadcastable(choices_, x_.shape));
      case Role::kState:
        return tensor(state_dtype(), x_.shape);
      case Role::kRate:
        return tensor(state_dtype(), {1});
      case Role::kRows:
        height_ = choices_.pick({1, 2, 3, 5, 17});
        return indices({x_.rank() > 0 ? x_.shape[0] : 1}, height_);
      case Role::kIndexVector:
        return indices({choices_.pick<int64_t>({1, 2, 3, 5, 17})}, extent());
      case Role::kIndexGrid:
        return indices(with_extent(choices_.between(1, 3)), extent());
      case Role::kLabels:
        return indices({x_.rank() > 0 ? x_.shape[0] : 1}, last);
      default:
        return peer();
    }
  }

  Node plain_operand(const Parameter& parameter) {
    const int rank = x_.rank();
    switch (parameter.role) {
      case Role::kNumber:
        return some_scalar(builder_, std::min(scalar_category(), category_of(x_.dtype)));
      case Role::kPositive:
        return Node::literal(Value::real(choices_.pick({0.1, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0})));
      case Role::kCount:
        return whole(choices_.pick({0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 17}));
      case Role::kOffset:
        return whole(choices_.between(-3, 3));
      case Role::kPosition:
        return whole(choices_.between(choices_.percent(20) ? -extent() : 0,
                                      std::max<int64_t>(extent() - !careless_, 0)));
      case Role::kFlag: {
        const auto fixed = support_.fixed_flags.find(parameter.name);
        const bool value =
            fixed != support_.fixed_flags.end() ? fixed->second : choices_.percent(50);
        return omitted_axis_ && parameter.default_value ? Node::literal(*parameter.default_value)
                                                        : Node::literal(Value::boolean(value));
      }
      case Role::kNewDim:
        return integer_node(axis(rank + 1));
      case Role::kDims:
        if (parameter.default_value && choices_.percent(65)) return integer_node(axis(rank));
        return integers_node(rank > 1 && choices_.percent(50) ? Shape{axis(rank), axis(rank)}
                                                              : Shape{axis(rank)});
      case Role::kShape:
        return integers_node(draw_factorization(choices_, x_.size() + (careless_ ? 1 : 0)));
      case Role::kBroadcastShape: {
        Shape shape = x_.shape;
        std::ranges::replace(shape, 1, choices_.between(1, 4));
        if (choices_.percent(50)) shape.insert(shape.begin(), choices_.between(1, 3));
        return integers_node(shape);
      }
      case Role::kPermutation: {
        Shape order(rank);
        std::iota(order.begin(), order.end(), 0);
        choices_.shuffle(order);
        return integers_node(order);
      }
      case Role::kSizes:
      case Role::kPadding: {
        const bool is_padding = parameter.role == Role::kPadding;
        Shape sizes(is_padding ? 2
                               : rank + choices_.below(3) / 2 + (rank == 0) * choices_.below(2));
        for (int64_t& size : sizes)
          size = choices_.between(is_padding || choices_.percent(5) ? 0 : 1, 3);
        return integers_node(sizes);
      }
      case Role::kDType:
        return Node::literal(Value::of(
            row_.parameters[0].role == Role::kTensor ? draw_dtype(choices_, dtypes_) : x_.dtype));
      case Role::kIndexDType:
        return Node::literal(Value::of(choices_.pick({DType::kInt32, DType::kInt64})));
      case Role::kRareCount:
        return whole(choices_.percent(65) ? 0 : choices_.between(1, 3));
      case Role::kHeight:
        return whole(height_);
      case Role::kDivisor:
        return whole(draw_divisor(choices_, rank > 2 && !careless_ ? x_.shape[2] : 0));
      case Role::kOrder:
        return Node::literal(Value::real(
            choices_.pick<double>({0, 1, 1, 2, 3, 4, 0.5, 1.5, -1, -2, kInfinity, -kInfinity})));
      case Role::kSeed:
        return whole(choices_.pick<int64_t>({0, 0, 0, 1, 42, 42, -7, INT32_MAX, (1LL << 32) + 5}));
      case Role::kRangeStart:
      case Role::kRangeEnd:
        return range_bound(parameter.role == Role::kRangeStart);
      default:
        return integer_node(axis(rank));
    }
  }

  Node range_bound(bool is_start) {
    // Wide integer ranges need more bits than a float or an int32 has.
    const double wide = x_.dtype == DType::kInt64 ? 0x1p40 + 1 : 0x1p29 + 1;
    if (is_float(x_.dtype)) {
      bound_ += is_start ? choices_.pick({-3.0, -1.0, -0.1, 0.0, 0.0, 0.1, 2.5, 100.0})
                         : choices_.pick({0.1, 0.5, 1.0, 1.0, 2.0, 7.0, 1000.0});
      return Node::literal(Value::real(bound_));
    }
    bound_ += is_start ? choices_.pick<double>({0, 0, 0, 1, -5, -100, wide, -wide})
                       : choices_.pick<double>({1, 2, 3, 10, 100, 1000, wide}) * !careless_;
    return whole(static_cast<int64_t>(bound_));
  }

  Node integer_tensor(const Shape& values, const Shape& shape, DType dtype) {
    Array array = Array::zeros(dtype, shape);
    for (size_t i = 0; i < values.size(); ++i) array[i].real = Interval::exactly(values[i]);
    return builder_.parameter(Node::literal(Value::of(std::move(array))));
  }

  Node mutable_operand(const Parameter& parameter) {
    const bool as_tensor = builder_.features.has(Feature::kTensorAttributes) &&
                           builder_.features.has(Feature::kDataShapes) && choices_.percent(40);
    const DType dtype = choices_.pick({DType::kInt32, DType::kInt64});
    if (parameter.role == Role::kMutableDim) {
      axis_ = static_cast<int>(choices_.below(std::max(x_.rank(), 1)));
      return as_tensor ? integer_tensor({axis_}, {1}, dtype) : whole(axis_);
    }
    if (parameter.role == Role::kRepeats) {
      if (!as_tensor || x_.rank() == 0) return plain_operand({parameter.name, Role::kCount});
      later_axis_ = axis(x_.rank());
      Shape repeats(extent());
      for (int64_t& count : repeats) count = choices_.between(0, 3);
      return integer_tensor(repeats, {std::ssize(repeats)}, dtype);
    }
    const Shape shape = draw_shape(choices_);
    if (!as_tensor || shape.empty()) return integers_node(shape);
    if (choices_.percent(50)) return integer_tensor(shape, {std::ssize(shape)}, dtype);
    Node list = Node::of(Kind::kList, {});
    for (int64_t extent : shape)
      list.children.push_back(integer_tensor({extent}, Shape(choices_.below(2), 1), dtype));
    return list;
  }

  Node operand(const Parameter& parameter) {
    const Role role = parameter.role;
    const bool is_axis = role == Role::kDim || role == Role::kDims;
    if (is_axis && later_axis_) return integer_node(*later_axis_);
    if (is_mutable(role)) return mutable_operand(parameter);
    if (parameter.default_value && role != Role::kFlag &&
        (choices_.percent(25) || (is_axis && x_.rank() == 0))) {
      omitted_axis_ |= is_axis && parameter.default_value->is_none();
      return Node::literal(*parameter.default_value);
    }
    const int scalar_percent = builder_.features.has(Feature::kPython) ? 60 : 30;
    if (role == Role::kBound || (role == Role::kOperand && choices_.percent(scalar_percent))) {
      return some_scalar(builder_, scalar_category());
    }
    return is_plain(role) ? plain_operand(parameter) : tensor_operand(role);
  }

  CaseBuilder& builder_;
  Choices& choices_;
  const Operator& row_;
  const Support& support_;
  bool careless_;
  DTypeSet dtypes_;
  Node first_tensor_;
  Array x_;
  int axis_ = -1;
  bool omitted_axis_ = false;
  Shape index_shape_ = {1};
  std::optional<int64_t> later_axis_;  // Settled by an operand that stands before it.
  int64_t height_ = 1;
  double bound_ = 0;
};

}  // namespace

Node draw_application(CaseBuilder& builder, const Operator& row, bool careless) {
  return OperandDrawer(builder, row, careless).application();
}

}  // namespace tensorsift
