#include "targets/worker/records.h"

#include <algorithm>
#include <cstring>

#include "base/user_error.h"
#include "reference/language/element_bytes.h"
#include "targets/worker/replies.h"

namespace tensorsift {
namespace {

// Values are read, compared and printed by recursion. A worker stops well before this.
constexpr int kDeepestValue = 64;

class Reader {
 public:
  Reader(std::string_view bytes, Arrays arrays) : rest_(bytes), arrays_(arrays) {}

  bool is_at_end() const { return rest_.empty(); }
  std::string_view sized() { return take(count()); }

  Run run() {
    Run run{.compiled = number<int32_t>()};
    for (uint32_t calls = count(); calls > 0; --calls) run.calls.push_back(call());
    return run;
  }

 private:
  std::string_view take(size_t size) {
    if (size > rest_.size()) throw UserError("it ends too soon");
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <typename Number>
  Number number() {
    Number value;
    const std::string_view bytes = take(sizeof value);
    std::memcpy(&value, bytes.data(), bytes.size());
    return value;
  }

  // Of things that take a byte at least, so that it is safe to make room for them.
  uint32_t count() {
    const auto value = number<uint32_t>();
    if (value > rest_.size()) throw UserError("it ends too soon");
    return value;
  }

  std::string text() {
    std::string text(sized());
    // Throws unless it is UTF-8, as it must be in order to be stored.
    if (std::ranges::any_of(text, [](unsigned char c) { return c >= 0x80; })) Json(text).dump();
    return text;
  }

  std::vector<std::string> texts() {
    std::vector<std::string> all;
    for (size_t left = count(); left > 0; --left) all.push_back(text());
    return all;
  }

  CallRecord call() {
    CallRecord record;
    storages_.clear();
    shares_ = true;
    const auto outcome = number<char>();
    if (outcome != '!') record.result = value(0);
    record.raised_in_backward = outcome == '<';
    if (outcome == '!' || record.raised_in_backward) {
      record.status = CallRecord::Status::kRaised;
      record.error = {text(), texts(), text(), text(), number<uint8_t>() != 0};
    }
    record.arguments = values(0);
    shares_ = false;
    record.globals = value(0);
    record.gradients = values(0);
    record.steps = values(0);
    return record;
  }

  std::vector<Value> values(int depth) {
    if (depth > kDeepestValue) throw UserError("it is nested too deeply");
    const uint32_t size = count();
    std::vector<Value> items;
    items.reserve(std::min(size, 64U));
    while (items.size() < size) items.push_back(value(depth + 1));
    return items;
  }

  Value value(int depth) {
    switch (number<char>()) {
      case 'N':
        return {};
      case 't':
        return array(Container::kTensor);
      case 'a':
        return array(Container::kNdarray);
      case 'n':
        return array(Container::kNumpyScalar);
      case 'p':
        return array(Container::kPythonScalar);
      case '(':
        return Value::of(Value::Kind::kTuple, values(depth));
      case '[':
        return Value::of(Value::Kind::kList, values(depth));
      case '{':
        return keyed(Value::Kind::kDict, depth);
      case '.':
        return keyed(Value::Kind::kObject, depth);
      case 'E':
        return {.kind = Value::Kind::kEllipsis};
      case 'S':
        return Value::string(text());
      case 'O':
        return {.kind = Value::Kind::kOther, .text = text()};
      case 'D': {
        std::string name = text();
        const std::optional<DType> dtype = dtype_named(name);
        return dtype ? Value::of(*dtype)
                     : Value{.kind = Value::Kind::kOther, .text = std::move(name)};
      }
      default:
        throw UserError("a value has an unknown tag");
    }
  }

  Value keyed(Value::Kind kind, int depth) {
    std::vector<std::string> keys = texts();
    std::vector<Value> items = values(depth);
    if (keys.size() != items.size()) throw UserError("keys and items differ in number");
    return Value::of(kind, std::move(items), std::move(keys));
  }

  Value array(Container container) {
    const std::string dtype_name = text();
    Shape shape;
    for (size_t left = count(); left > 0; --left) shape.push_back(number<int64_t>());
    const bool requires_grad = number<int8_t>() > 0;
    const auto storage = number<int32_t>();
    const std::string_view bytes = sized();
    const std::optional<DType> dtype = dtype_named(dtype_name);
    if (!dtype)
      return {.kind = Value::Kind::kOther, .text = std::string(kArrayOfUnknownDType) + dtype_name};
    Array array = arrays_ == Arrays::kCompact
                      ? compact_array(std::string(bytes), *dtype, std::move(shape), container)
                      : from_bytes(bytes, *dtype, std::move(shape), container);
    if (array.is_scalar() && array.rank() > 0) throw UserError("a scalar has a shape");
    array.requires_grad = requires_grad;
    array.storage->sharing_is_unknown = storage < 0;
    if (storage >= 0 && shares_) array.join_storage(storages_[storage]);
    return Value::of(std::move(array));
  }

  std::string_view rest_;
  Arrays arrays_;
  // Sharing is judged within a call's result and arguments.
  bool shares_ = false;
  std::map<int32_t, std::shared_ptr<Storage>> storages_;
};

}  // namespace

Records records_from(const Json& reply, Arrays arrays) try {
  Reader reader(reply.at("attached").get_ref<const std::string&>(), arrays);
  Records records{.coverage = std::string(reader.sized())};
  while (!reader.is_at_end()) records.runs.push_back(reader.run());
  return records;
} catch (const std::exception& error) {
  throw malformed_reply(error.what());
}

}  // namespace tensorsift
