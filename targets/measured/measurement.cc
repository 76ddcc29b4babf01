#include "targets/measured/measurement.h"

#include "base/user_error.h"
#include "reference/judge/places.h"
#include "reference/language/element_bytes.h"
#include "targets/worker/records.h"
#include "targets/worker/replies.h"

namespace tensorsift {
namespace {

constexpr int kPairsOfRoundings = 3;
// The seeds' remainders choose the order of ties, and what uninitialised memory holds.
constexpr std::array kArbitrarySeeds = {1, 2, 3, 5};
// Where the first seeds agree. A program may draw one of only two results.
constexpr std::array kFurtherSeeds = {6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17};
// Among so few numbers, one that depends on chance may well be the same for each seed.
constexpr int64_t kFewDraws = 16;
// A stage's own timeout is for a generated case. A model is larger, and a varied run slower.
constexpr double kSlowdown = 7;
// Rounding shrinks by far more than this in float64, and a fault by less.
constexpr double kShrinking = 4;

const Array* array_like(const Array& model, const std::vector<CallRecord>* calls, int call,
                        const Json& path) {
  const Value* value = calls != nullptr ? value_at((*calls)[call], path) : nullptr;
  const bool fits = value != nullptr && value->array && value->array->shape == model.shape &&
                    is_complex(value->array->dtype) == is_complex(model.dtype);
  return fits ? value->array.get() : nullptr;
}

// All about a place that a difference in structure can be about.
std::string outline_at(const CallRecord& call, const Json& path) {
  if (call.status == CallRecord::Status::kRaised) return "raised";
  const Value* value = value_at(call, path);
  if (value == nullptr) return "";
  if (value->array) return shape_text(value->array->shape);
  return value->type_name() + value->text +
         (value->collection ? Json{value->collection->keys, value->items().size()}.dump() : "");
}

// Starts the type of an observation, which then names the class and perhaps gives its arguments.
constexpr std::string_view kErrorPrefix = "error ";

std::string way_types_differ(const std::string& expected, const std::string& actual) {
  const bool should_raise = expected.starts_with(kErrorPrefix);
  if (should_raise != actual.starts_with(kErrorPrefix))
    return should_raise ? "missing error" : "unexpected error";
  if (!should_raise) return "type";
  const auto error_class = [](const std::string& text) { return text.substr(0, text.find('(')); };
  return error_class(expected) == error_class(actual) ? "error text" : "error type";
}

}  // namespace

bool is_an_error(const Value& observation) {
  const Value* type = observation.collection ? observation.collection->find("type") : nullptr;
  return type != nullptr && type->text.starts_with(kErrorPrefix);
}

Measurement::Measurement(Target& target, Source source)
    : target_(target), source_(std::move(source)) {
  Json reply = Json::object();
  eager_ = request(target.eager(), {{"kind", "plain"}}, &reply);
  observes_python_ = reply.value("observes_python", false);
  if (observes_python_) circumstances_["observed"] = true;
  if (reply.value("seeded", false)) circumstances_["seeded"] = true;
  if (const Json parameters = reply.value("parameters", Json::array()); !parameters.empty())
    circumstances_["parameters"] = parameters;
  if (!reply.value("has_expected", false)) return;
  stated_ = request(target.eager(), {{"kind", "expected"}}).calls;
  if (stated_->size() != eager_.calls.size()) {
    throw UserError(
        "expected() must give one entry per call: " + std::to_string(eager_.calls.size()) +
        ", not " + std::to_string(stated_->size()));
  }
}

Run Measurement::request(const Stage& stage, const Json& variation, Json* reply) try {
  Json message = target_.about(stage, source_);
  message.update({{"op", "measure"},
                  {"variation", variation},
                  {"coverage", target_.on_coverage != nullptr},
                  {"generated", source_.is_catalogued}});
  const bool is_fixed =
      (target_.settings().timeout_seconds || source_.is_catalogued) && variation["kind"] == "plain";
  const double slack = is_fixed ? 0 : (kSlowdown - 1) * target_.timeout_of(target_.eager());
  Json answer = target_.request(message, target_.timeout_of(stage) + slack);
  Records records = records_from(answer, Arrays::kCompact);
  if (records.runs.size() != 1) throw malformed_reply("it has the wrong number of runs");
  if (target_.on_coverage) target_.on_coverage(records.coverage);
  records.runs[0].traced_lines = answer.value("traced_lines", std::set<int>{});
  records.runs[0].breaking_lines = answer.value("breaking_lines", std::set<int>{});
  if (reply != nullptr) *reply = std::move(answer);
  return std::move(records.runs[0]);
} catch (const WorkerLost& loss) {
  return {.lost = target_.divergence_of(loss, stage)};
}

void Measurement::complete(Divergence& divergence) const {
  divergence.details.update(circumstances_);
  const Json path = divergence.details.value("path", Json::array());
  if (!observes_python_ || path.empty()) return;
  const bool is_in_the_type = path.back() == "type";
  if (is_in_the_type) divergence.kind = DivergenceKind::kType;
  divergence.details[kWayDetail] =
      is_in_the_type ? way_types_differ(divergence.expected, divergence.actual) : "value";
}

Run Measurement::run(const Stage& stage) {
  return stage.parent.empty() ? eager_ : request(stage, {{"kind", "plain"}});
}

const Measurement::Calls* Measurement::varied(const Stage& stage, const Json& variation) {
  const auto [entry, is_new] =
      varied_.try_emplace(stage.name + Json::array({stage.options, variation}).dump());
  if (!is_new) return entry->second ? &*entry->second : nullptr;
  Json reply;
  try {
    Run run = request(stage, variation, &reply);
    if (run.lost || run.calls.size() != eager_.calls.size()) return nullptr;
    // A call that has stopped elsewhere says nothing of what this one leaves behind.
    for (size_t call = 0; call < run.calls.size(); ++call) {
      CallRecord& record = run.calls[call];
      const CallRecord& own = eager_.calls[call];
      if (record.status != own.status || record.raised_in_backward != own.raised_in_backward)
        record = {.status = record.status};
    }
    entry->second = std::move(run.calls);
  } catch (const UserError&) {
    return nullptr;
  }
  if (variation["kind"] == "arbitrary") {
    // Few of a catalogue's operators promise the sign of a zero. The reference's programs test it.
    const bool either_zero = source_.is_catalogued || reply.at("either_zero").get<bool>();
    traits_ = {reply.at("rounds"),    reply.at("mixes"),
               either_zero,           target_.dialect().flushes_denormals,
               reply.at("precision"), reply.at("most_elements")};
    draws_ |= reply.value("draws", false);
    chooses_ |= reply.at("chooses").get<bool>();
    leaves_its_range_ |= reply.at("out_of_range").get<bool>();
    are_apart_ = reply.at("are_apart");
    if (undefined_.empty()) undefined_ = reply.at("undefined");
  }
  return &*entry->second;
}

std::vector<const Measurement::Calls*> Measurement::rounded_runs() {
  std::vector<const Calls*> runs;
  for (int seed = 0; seed < kPairsOfRoundings; ++seed) {
    for (const int sign : {1, -1})
      runs.push_back(varied(target_.eager(), {{"kind", "rounded"},
                                              {"seed", seed},
                                              {"sign", sign},
                                              {"moves_inputs", target_.reimplements()}}));
  }
  std::erase(runs, nullptr);
  return runs;
}

std::vector<const Measurement::Calls*> Measurement::arbitrary_runs() {
  std::vector<const Calls*> runs;
  for (const int seed : kArbitrarySeeds) {
    runs.push_back(varied(target_.eager(), {{"kind", "arbitrary"}, {"seed", seed}}));
    if (!draws_ && !chooses_) break;
  }
  std::erase(runs, nullptr);
  return runs;
}

const Array* Measurement::wide_at(int call, const Json& path, const Array& eager) {
  return array_like(eager, varied(target_.eager(), {{"kind", "wide"}}), call, path);
}

bool Measurement::varies_at(int call, const Json& path, const Array& eager,
                            std::span<const Calls* const> runs) {
  const Value* own = value_at(eager_.calls[call], path);
  return own != nullptr && own->array && std::ranges::any_of(runs, [&](const Calls* run) {
           const Array* sample = array_like(eager, run, call, path);
           if (sample == nullptr || *sample->bytes == *eager.bytes) return sample == nullptr;
           // A layer may leave its fused kernel as soon as its operations are watched.
           const Array* watched =
               array_like(eager, varied(target_.eager(), {{"kind", "watched"}}), call, path);
           return watched == nullptr || *sample->bytes != *watched->bytes;
         });
}

Spread Measurement::spread_at(int call, const Json& path, const Array& eager) {
  // A tracer runs eager's kernels, and a probe would change the Python that is under test.
  if (is_stated() || observes_python_) return spread_of({eager}, {});
  const std::vector<const Calls*> arbitrary = arbitrary_runs();
  const auto varies_with = [&](int seed) {
    const Calls* run = varied(target_.eager(), {{"kind", "arbitrary"}, {"seed", seed}});
    return run != nullptr && varies_at(call, path, eager, {&run, 1});
  };
  const bool varies = varies_at(call, path, eager, arbitrary) ||
                      (draws_ && std::ranges::any_of(kFurtherSeeds, varies_with));
  // Where a dialect specifies its random values, every stage draws the same; float64 draws others.
  const bool repeats_its_draws =
      varies && !chooses_ && target_.dialect().features.has(Feature::kPhilox);
  Samples samples{eager, {}, repeats_its_draws ? nullptr : wide_at(call, path, eager)};
  for (const Calls* run : rounded_runs()) {
    if (const Array* sample = array_like(eager, run, call, path)) samples.rounded.push_back(sample);
  }
  samples.is_gradient = path[0] == "gradients";
  Spread spread = spread_of(samples, traits_);
  spread.residue = residue_of(samples, eager_.calls[call].arguments);

  const int64_t count = number_count(eager);
  const Value* own = value_at(eager_.calls[call], path);
  const auto doubt = [&spread](std::string why, int64_t numbers) {
    if (numbers <= spread.doubtful_numbers) return;
    spread.doubt = std::move(why);
    spread.doubtful_numbers = numbers;
  };
  if (!undefined_.empty()) doubt(undefined_, count);
  const bool is_unmoved = own != nullptr && own->array && samples.rounded.empty();
  if (arbitrary.empty() || is_unmoved) doubt("the program does not run when it is varied", count);
  // A few runs cannot show which numbers are free, so one frees them all.
  if (draws_ && (varies || count < kFewDraws)) doubt(kDependsOnChance, count);
  if (varies && !repeats_its_draws)
    doubt("it depends on the order of ties, or on what no run repeats", count);
  int64_t extreme = 0;
  for (int64_t i = 0; leaves_its_range_ && i < count; ++i)
    extreme += !std::isnormal(number_at(eager, i));
  doubt("eager overflows or underflows on the way, which a rewrite may avoid", extreme);
  return spread;
}

std::string Measurement::doubt_about(const Divergence& divergence) {
  using enum DivergenceKind;
  const DivergenceKind kind = divergence.kind;
  if (kind == kAlias && !observes_python_ && divergence.details.at("shared") &&
      divergence.details.at("path")[0] == "result" &&
      divergence.details.at("other")[0] == "result" && !arbitrary_runs().empty() && are_apart_)
    return "eager's results share an allocation, but no element";
  if (is_stated() || kind == kRaises || kind == kDType || kind == kAlias ||
      divergence.details.contains("requires_grad"))
    return "";
  const Json path = divergence.details.value("path", Json::array());
  const std::string own = outline_at(eager_.calls[divergence.call], path);
  if (observes_python_) {
    const Calls* again = varied(target_.eager(), {{"kind", "plain"}});
    const bool repeats = again != nullptr && outline_at((*again)[divergence.call], path) == own;
    return repeats ? "" : "eager's own changes from run to run";
  }
  std::vector<const Calls*> runs = arbitrary_runs();
  if (kind == kShape && draws_) return kDependsOnChance;
  if (kind == kShape && !undefined_.empty()) return undefined_;
  std::ranges::copy(rounded_runs(), std::back_inserter(runs));
  const Calls* wide = kind == kShape ? varied(target_.eager(), {{"kind", "wide"}}) : nullptr;
  if (wide != nullptr && (*wide)[divergence.call].status == CallRecord::Status::kReturned)
    runs.push_back(wide);
  const bool is_firm = std::ranges::all_of(
      runs, [&](const Calls* run) { return outline_at((*run)[divergence.call], path) == own; });
  return is_firm ? "" : "eager's own changes with rounding or chance";
}

Evidence::Cause Measurement::cause_of(const std::string& stage, int call, const Json& path,
                                      double distance) {
  const Value* own = value_at(eager_.calls[call], path);
  const Array* wide = own != nullptr && own->array ? wide_at(call, path, *own->array) : nullptr;
  if (wide == nullptr) return Cause::kUnknown;
  // A compiler cannot be given the instrumented code, so only the inputs are widened.
  const auto on = [&](const Stage& which) {
    return array_like(*wide, varied(which, {{"kind", "wide inputs"}}), call, path);
  };
  const Array* control = on(target_.eager());
  if (control == nullptr ||
      distance_between(*wide, *control) > distance / (kShrinking * kShrinking))
    return Cause::kUnknown;
  Stage judged = target_.stage(stage);
  judged.shortcut = shortcut;
  const Array* compiled = on(judged.by_shortcut());
  if (compiled == nullptr) return Cause::kUnknown;
  return distance_between(*control, *compiled) > distance / kShrinking ? Cause::kFault
                                                                       : Cause::kRounding;
}

Evaluation measure(Target& target, Source source) {
  auto measurement = std::make_shared<Measurement>(target, std::move(source));
  return {.calls = measurement->expected_calls(), .evidence = std::move(measurement)};
}

}  // namespace tensorsift
