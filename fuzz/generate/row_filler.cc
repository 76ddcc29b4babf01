#include "fuzz/generate/row_filler.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include <algorithm>
#include <numeric>

#include "catalogue/code.h"
#include "catalogue/notation.h"

namespace tensorsift {
namespace {

using HoleKind = TensorHole::Kind;

// On both sides of a vector's lanes, of a tile, and of where loops are split among threads.
constexpr std::array kMediumExtents = {8,  9,  12, 15, 16, 17, 18, 24,
                                       31, 32, 33, 40, 48, 63, 64, 65};
constexpr std::array kLargeExtents = {33,  64,  100,  127,  128,  129,  255,  257,  511,
                                      520, 768, 1023, 1024, 1031, 4096, 4099, 8200, 70001};
constexpr std::array<int64_t, 3> kMostElements = {1024, 6000, 150000};
constexpr int64_t kWidestModel = 18;
constexpr std::array kOtherDTypes = {DType::kFloat64, DType::kFloat16, DType::kBFloat16,
                                     DType::kInt64,   DType::kInt32,   DType::kBool};
// Names the axes that "*" stands for, which no row's own name can do.
constexpr const char* kFurtherAxis = "axis ";

class RowFilling {
 public:
  RowFilling(const RowFiller& filler, const Case& program, RowStyle style)
      : filler_(filler), choices_(filler.choices), style_(style), filled_{program} {}

  std::optional<FilledRow> run(const Catalogue::Row& row, const Operand* source,
                               std::span<const Operand> others) && {
    text_ = with_choices(row);
    holes_ = holes_in(text_);
    if (style_.is_bold && choices_.percent(60)) part_equal_sizes();
    const TensorHole* taker = source != nullptr ? hole_for(*source) : nullptr;
    if (source != nullptr && taker == nullptr) return std::nullopt;
    if (source != nullptr && source->dtype != DType::kBool) style_.dtype = source->dtype;
    draw_sizes();
    for (const TensorHole& hole : holes_) {
      const Shape shape = shape_of(hole);
      const bool would_repeat = hole.kind == HoleKind::kUnique && !shape.empty() &&
                                shape.back() > size_of(hole.bound, sizes_);
      if (would_repeat || std::ranges::any_of(shape, [](int64_t extent) { return extent < 0; }) ||
          elements_of(hole) > kMostElements.back() * 2)
        return std::nullopt;
    }
    std::vector<std::string> operands;
    operands.reserve(holes_.size());
    for (const TensorHole& hole : holes_)
      operands.push_back(&hole == taker ? source->code : operand_for(hole, others));
    for (size_t i = holes_.size(); i-- > 0;)
      text_.replace(holes_[i].start, holes_[i].length, operands[i]);
    text_ = with_sizes_in_code(text_, sizes_);
    if (style_.is_bold && choices_.percent(25)) move_an_integer();
    add_statements(absl::StrReplaceAll(
        text_, {{"{dtype}", filler_.dialect.spell(style_.dtype)}, {"(, ", "("}}));
    return std::move(filled_);
  }

 private:
  // Mostly the row itself or a near miss of it, as a rewrite is wrong where it should not fire.
  std::string with_choices(const Catalogue::Row& row) {
    size_t count = 0;
    with_choices_made(row, [&count](size_t) { return ++count, 0; });
    const int mode = style_.is_bold ? choices_.weighted({20, 50, 30}) : 0;
    size_t until_miss = choices_.below(count + (count == 0));
    return with_choices_made(row, [&](size_t alternatives) -> size_t {
      const bool misses = (until_miss-- == 0 && mode > 0) || (mode == 2 && choices_.percent(45));
      return misses && alternatives > 1 ? 1 + choices_.below(alternatives - 1) : 0;
    });
  }

  // To values that no row thought of.
  void move_an_integer() {
    size_t count = 0;
    with_integers(text_, [&count](int64_t n) { return ++count, n; });
    size_t until_move = choices_.below(count + (count == 0));
    text_ = with_integers(text_, [&](int64_t n) {
      if (until_move-- != 0) return n;
      return filler_.dialect.checks_indices ? choices_.pick({n + 1, n - 1, -n, n + 2}) : n + 1;
    });
    absl::StrReplaceAll({{"--", ""}}, &text_);
  }

  // A framework's samples have one size on most axes, which would hide their mixing up.
  void part_equal_sizes() {
    for (TensorHole& hole : holes_) {
      for (size_t axis = 0; axis < hole.sizes.size(); ++axis) {
        std::string& name = hole.sizes[hole.sizes.size() - 1 - axis];
        if (name.starts_with('S') && size_names_in(name) == std::vector{name} && usual_size(name))
          name[0] = static_cast<char>('S' + axis % 8);
      }
    }
  }

  std::vector<std::string> expressions_of(const TensorHole& hole, size_t further_axes) const {
    std::vector<std::string> all;
    for (const std::string& size : hole.sizes) {
      if (size != "*") all.push_back(size);
      for (size_t i = 0; size == "*" && i < further_axes; ++i)
        all.push_back(kFurtherAxis + std::to_string(i));
    }
    return all;
  }

  static std::vector<std::string> names_in(const std::string& expression) {
    return expression.starts_with(kFurtherAxis) ? std::vector{expression}
                                                : size_names_in(expression);
  }

  bool unify(const TensorHole& hole, const Shape& shape) {
    const bool is_open = std::ranges::count(hole.sizes, "*") > 0;
    const size_t fixed = hole.sizes.size() - is_open;
    if (is_open ? shape.size() < fixed : shape.size() != fixed) return false;
    Sizes sizes;
    const std::vector<std::string> expressions = expressions_of(hole, shape.size() - fixed);
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      std::vector<std::string> unknown = names_in(expressions[axis]);
      std::erase_if(unknown, [&sizes](const std::string& name) { return sizes.contains(name); });
      if (unknown.size() > 1) return false;
      if (!unknown.empty()) {
        // It is linear in that name.
        const auto at = [&](int64_t size) {
          sizes[unknown[0]] = size;
          return size_of(expressions[axis], sizes);
        };
        const int64_t start = at(0);
        at((shape[axis] - start) / std::max<int64_t>(at(1) - start, 1));
      }
      if (size_of(expressions[axis], sizes) != shape[axis]) return false;
    }
    sizes_ = std::move(sizes);
    if (is_open) further_axes_ = shape.size() - fixed;
    return true;
  }

  const TensorHole* hole_for(const Operand& source) {
    const size_t first = choices_.percent(70) ? 0 : choices_.below(holes_.size() + 1);
    for (size_t i = 0; i < holes_.size(); ++i) {
      const TensorHole& hole = holes_[(first + i) % holes_.size()];
      const bool suits = source.dtype == DType::kBool && hole.kind == HoleKind::kMask;
      if ((suits || hole.kind <= HoleKind::kUnit) && unify(hole, source.shape)) return &hole;
    }
    return nullptr;
  }

  Shape shape_of(const TensorHole& hole) const {
    Shape shape;
    for (const std::string& size : expressions_of(hole, *further_axes_))
      shape.push_back(size_of(size, sizes_));
    return shape;
  }

  // It may be far more than an array can have, whose other extents count even if it is empty.
  double elements_of(const TensorHole& hole) const {
    Shape shape = shape_of(hole);
    std::ranges::replace(shape, 0, 1);
    return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies<>());
  }

  void draw_sizes() {
    if (!further_axes_) further_axes_ = choices_.weighted({3, 22, 35, 20, 20});
    std::vector<std::string> expressions = sizes_in_code(text_);
    for (const TensorHole& hole : holes_) {
      std::ranges::copy(expressions_of(hole, *further_axes_), std::back_inserter(expressions));
      expressions.push_back(hole.bound);
    }
    const bool keeps_usual = !style_.is_bold || choices_.percent(35);
    std::vector<std::string> free;
    for (const std::string& expression : expressions) {
      for (const std::string& name : names_in(expression)) {
        const bool is_further = name.starts_with(kFurtherAxis);
        const int64_t small = style_.is_bold && choices_.percent(9) ? 1 : choices_.between(2, 7);
        const int64_t size = is_further || !keeps_usual ? small : usual_size(name).value_or(small);
        if (sizes_.try_emplace(name, size).second) free.push_back(name);
      }
    }
    if (!style_.is_bold || style_.scale == Scale::kSmall || free.empty()) return;
    for (int attempt = 0; attempt < 4; ++attempt) {
      const std::string& name = choices_.pick(free);
      int64_t& size = sizes_[name];
      const int64_t before = size;
      size = std::max<int64_t>(size, style_.scale == Scale::kLarge ? choices_.pick(kLargeExtents)
                                                                   : choices_.pick(kMediumExtents));
      const auto is_too_large = [this](const TensorHole& hole) {
        return elements_of(hole) > kMostElements[static_cast<int>(style_.scale)];
      };
      // A model's weights grow with a power of its sizes.
      const bool widens_a_model =
          absl::StrContains(text_, " := ") && absl::StrContains(text_, "{" + name + "}");
      if (std::ranges::any_of(holes_, is_too_large) || (widens_a_model && size > kWidestModel))
        size = before;
    }
  }

  Input draw_input(const TensorHole& hole) {
    using Values = Input::Values;
    Input input{.dtype = style_.dtype,
                .shape = shape_of(hole),
                .seed = static_cast<int>(choices_.below(1000)),
                .requires_grad = style_.trains && choices_.percent(85),
                .selects = !hole.holds_numbers()};
    const auto fill = [&input](Values values, double low, double high) {
      input.values = values;
      input.low = low;
      input.high = high;
    };
    const Values plain = style_.has_whole_numbers ? Values::kWhole : Values::kReal;
    // With one sign, a stray zero shows in a maximum or a minimum.
    const int signs = style_.is_positive ? 1 : style_.is_bold ? choices_.weighted({80, 12, 8}) : 0;
    if (hole.kind == HoleKind::kAny) fill(plain, signs == 1 ? 1 : -4, signs == 2 ? -1 : 4);
    if (hole.kind == HoleKind::kPositive) fill(plain, 1, 5);
    if (hole.kind == HoleKind::kUnit) fill(Values::kReal, 0.05, 0.95);
    if (hole.kind == HoleKind::kSorted) fill(Values::kSorted, -4, 4);
    if (hole.kind == HoleKind::kDefinite) fill(Values::kDefinite, -1, 1);
    if (hole.kind == HoleKind::kMask) {
      input.dtype = DType::kBool;
      fill(Values::kWhole, 0, 1);
    } else if (input.selects) {
      input.dtype = DType::kInt64;
      fill(hole.kind == HoleKind::kIndex ? Values::kWhole : Values::kUnique, 0,
           std::max<int64_t>(size_of(hole.bound, sizes_) - 1, 0));
      // Some operators count these from the end, and the others must refuse them.
      if (style_.is_bold && filler_.dialect.checks_indices && hole.kind == HoleKind::kIndex &&
          !has_a_write() && choices_.percent(10))
        input.low = -input.high - 1;
    } else if (style_.is_bold && choices_.percent(4)) {
      input.dtype = choices_.pick(kOtherDTypes);
    }
    // Where that broadcasts, it takes another path in most compilers.
    if (style_.is_bold && holes_.size() > 1 && !input.shape.empty() && choices_.percent(5)) {
      const int way = choices_.below(3);
      if (way == 0) input.shape.clear();
      if (way == 1) input.shape.erase(input.shape.begin());
      if (way == 2) input.shape[choices_.below(input.shape.size())] = 1;
    }
    if (style_.is_bold)
      input.layout = static_cast<Layout>(choices_.weighted({60, 12, 4, 6, 6, 5, 4}));
    if (style_.is_bold && input.shape.size() >= 4 && choices_.percent(25))
      input.layout = Layout::kChannelsLast;
    // Frameworks refuse most writes to memory that overlaps itself, and define none.
    if (input.layout == Layout::kExpanded && has_a_write()) input.layout = Layout::kContiguous;
    return input;
  }

  bool has_a_write() const {
    static const RE2 write(R"(_\(|out=|inplace=|\] [-+*/]?= )");
    return RE2::PartialMatch(text_, write);
  }

  std::string operand_for(const TensorHole& hole, std::span<const Operand> others) {
    const bool may_be_a_number =
        &hole != holes_.data() && hole.kind <= HoleKind::kPositive &&
        hole.sizes == holes_[0].sizes &&
        hole.start + hole.length ==
            std::min(text_.find_first_of(",);", hole.start + hole.length), text_.size());
    if (style_.is_bold && may_be_a_number && choices_.percent(15))
      return choices_.pick({"2", "3", "(-2)", "0.5", "(-1.5)"});
    const Input input = draw_input(hole);
    for (const Operand& other : others) {
      if (hole.kind == HoleKind::kAny && other.shape == input.shape && other.dtype == input.dtype &&
          choices_.percent(25))
        return other.code;
    }
    const std::string name = add_same_argument(input_node(input, filler_.dialect));
    filled_.inputs.push_back({name, input.dtype, input.shape});
    return name;
  }

  std::string add_same_argument(const Node& argument) {
    return add_argument(filled_.program, std::vector(filled_.program.calls.size(), argument));
  }

  void add_definitions(const std::string& code) {
    std::vector<Node>& preamble = filled_.program.preamble;
    for (std::string& definition : filler_.catalogue.definitions_for(code)) {
      if (std::ranges::count(preamble, definition, &Node::name) == 0)
        preamble.push_back(row_statement(std::move(definition)));
    }
  }

  std::string add_model(std::string code) {
    const auto frozen = filler_.dialect.literals.find("frozen_model");
    if (!style_.trains && frozen != filler_.dialect.literals.end())
      code = absl::StrReplaceAll(frozen->second, {{"{model}", code}});
    const std::string name = fresh_variable(filled_.program, 'm');
    filled_.program.preamble.push_back(row_statement(name + " = " + code));
    return name;
  }

  void add_statements(const std::string& text) {
    static const RE2 binding(R"((?s)(\$\w+) (=|:=|<-) (.*))");
    static const RE2 only_names(R"([xv]\d+(, [xv]\d+)*)");
    add_definitions(text);
    std::map<std::string, std::string> names;
    const std::vector<std::string> statements = absl::StrSplit(text, "; ", absl::SkipWhitespace());
    for (const std::string& statement : statements) {
      std::string name;
      std::string sign;
      std::string code = statement;
      const bool binds = RE2::FullMatch(statement, binding, &name, &sign, &code);
      const bool is_last = &statement == &statements.back();
      code = absl::StrReplaceAll(code, names);
      if (sign == ":=") {
        names[name] = add_model(code);
      } else if (sign == "<-") {
        names[name] = add_same_argument({Node::Kind::kOpaque, code});
      } else if (RE2::FullMatch(code, only_names)) {
        if (binds) names[name] = code;
        if (is_last) filled_.results = absl::StrSplit(code, ", ");
      } else if (binds || is_last) {
        const std::string variable = fresh_variable(filled_.program, 'v');
        add_statement(filled_.program, absl::StrCat(variable, " = ", code));
        (is_last ? filled_.results : filled_.temporaries).push_back(variable);
        if (binds) names[name] = variable;
      } else {
        add_statement(filled_.program, code);
      }
    }
  }

  const RowFiller& filler_;
  Choices& choices_;
  RowStyle style_;
  FilledRow filled_;
  std::string text_;
  std::vector<TensorHole> holes_;
  Sizes sizes_;
  std::optional<size_t> further_axes_;
};

}  // namespace

std::optional<FilledRow> RowFiller::fill(const Catalogue::Row& row, const Case& program,
                                         RowStyle style, const Operand* source,
                                         std::span<const Operand> others) const {
  return RowFilling(*this, program, style).run(row, source, others);
}

}  // namespace tensorsift
