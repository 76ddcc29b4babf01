#include "engine/autodiff/compiled_program.h"

#include <algorithm>
#include <map>

#include "engine/autodiff/rule.h"
#include "engine/autodiff/tracking.h"
#include "engine/faults/gradients.h"
#include "engine/program/recorder.h"

namespace tensorsift::engine {
namespace autodiff {
namespace {

// All that the graph of a program depends on, of one of its inputs: its feeds, then its constants.
struct Input {
  Meta meta;
  bool requires_gradient;
  bool is_leaf;
  bool shares_with_leaf;
  size_t first_alias;  // The first input that may share its storage.

  bool operator==(const Input&) const = default;
};
using Signature = std::vector<Input>;

Signature signature_of(const legacy::Program& source, const Tensors& inputs) {
  Signature signature;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& input = inputs[i];
    const bool is_leaf = leaf_of(input) != nullptr;
    const size_t first_alias =
        std::ranges::find(inputs, input.aliases(), &Tensor::aliases) - inputs.begin();
    signature.push_back({i < source.feeds.size() ? source.feeds[i].meta : input.meta(),
                         input.requires_gradient(), is_leaf, input.aliases()->holds_leaf,
                         first_alias});
  }
  return signature;
}

Tensors placeholders_for(const Signature& signature) {
  Tensors placeholders;
  for (const Input& input : signature) {
    const Tensor placeholder = placeholders.emplace_back(Tensor::placeholder(input.meta));
    placeholder.state()->aliases = placeholders[input.first_alias].aliases();
    placeholder.aliases()->holds_leaf = input.shares_with_leaf;
    if (!input.requires_gradient) continue;
    set_origin(placeholder, {input.is_leaf ? std::make_shared<Leaf>() : std::make_shared<Node>()});
  }
  return placeholders;
}

// Applies the program's operators again, this time building their graph.
Tensors replay(const legacy::Program& source, const Tensors& inputs) {
  legacy::Scope scope(source, inputs);
  const auto read = [&](const std::string& name) { return scope.read(name); };
  for (const legacy::Operation& operation : source.operations) {
    const Operator& op = *legacy::definition_of(operation).op;
    scope.write(operation, track(op, legacy::arguments_of(operation, op, read)));
  }
  Tensors outputs;
  std::ranges::transform(source.fetches, std::back_inserter(outputs), read);
  return outputs;
}

}  // namespace

// A program for one signature. Its results are its outputs, then its inputs as it leaves them.
class DifferentiatedProgram : public std::enable_shared_from_this<DifferentiatedProgram> {
 public:
  DifferentiatedProgram(const legacy::Program& source, Signature signature,
                        ExecutionOptions options);

  const Signature& signature() const { return signature_; }
  Tensors run(const Tensors& inputs);
  // `wanted` has an entry for each input, and may go on with one for each result.
  Tensors run_backward(Tensors saved, const Tensors& cotangents, const std::vector<bool>& wanted);
  std::string text() const;

 private:
  struct Backward {
    Executable program;
    std::vector<size_t> reached;  // The position in `wanted` of each fetch.
  };

  void connect(const Tensor& tensor, const Origin& result) const;
  void connect_changed(const Tensors& inputs, const std::shared_ptr<Node>& run) const;
  Backward record_backward(const Tensors& cotangents, const std::vector<bool>& wanted) const;

  Signature signature_;
  ExecutionOptions options_;
  Origins input_origins_;
  Tensors results_;
  Tensors saved_;                      // The placeholders that gradient operators read.
  std::optional<Executable> forward_;  // Fetches the outputs, then `saved_`.
  // By which gradients are wanted, and which results have cotangents.
  std::map<std::vector<bool>, Backward> backwards_;
  Tensors first_saved_;
};

namespace {

// A whole run of a program, as one step of the eager graph. It saves nothing if the run fails.
class ProgramRun : public Node {
 public:
  ProgramRun(std::shared_ptr<DifferentiatedProgram> program, Origins inputs, size_t result_count)
      : Node(std::move(inputs), result_count), program_(std::move(program)) {}

  Tensors backward(const Tensors& cotangents, const std::vector<bool>& wanted) const override {
    if (saved.empty()) {
      fail(ErrorKind::kNotImplemented, "no gradient through a write by a program that failed");
    }
    return program_->run_backward(std::get<Tensors>(saved[0]), cotangents, wanted);
  }

  // Inside the program, other results may have been computed from this one.
  Tensor gradient_of_result(const Tensors& cotangents, size_t result) const override {
    if (std::ranges::count_if(cotangents, is_present) == (is_present(cotangents[result]) ? 1 : 0)) {
      return cotangents[result];
    }
    std::vector<bool> wanted(inputs.size() + result_count);
    wanted[inputs.size() + result] = true;
    return backward(cotangents, wanted)[inputs.size() + result];
  }

 private:
  std::shared_ptr<DifferentiatedProgram> program_;
};

Origins origins_of(const Tensors& tensors) {
  Origins origins;
  std::ranges::transform(tensors, std::back_inserter(origins), origin_of);
  return origins;
}

}  // namespace

DifferentiatedProgram::DifferentiatedProgram(const legacy::Program& source, Signature signature,
                                             ExecutionOptions options)
    : signature_(std::move(signature)), options_(options) {
  Recorder recorder;
  const Tensors inputs = placeholders_for(signature_);
  for (const Tensor& input : inputs) recorder.feed(input);
  input_origins_ = origins_of(inputs);
  results_ = replay(source, inputs);
  for (const Tensor& output : results_) recorder.fetch(output);
  results_.insert(results_.end(), inputs.begin(), inputs.end());
  for (const std::shared_ptr<Node>& node : nodes_behind(origins_of(results_))) {
    for (const Argument& argument : node->saved) {
      std::ranges::copy(tensors_in(argument), std::back_inserter(saved_));
    }
  }
  for (const Tensor& tensor : saved_) recorder.fetch(tensor);
  forward_.emplace(recorder.take_program(), options_);
}

void DifferentiatedProgram::connect(const Tensor& tensor, const Origin& result) const {
  const bool is_tracked =
      results_[result.result].requires_gradient() && may_have_gradient(tensor.meta());
  set_origin(tensor, is_tracked ? result : Origin{});
}

void DifferentiatedProgram::connect_changed(const Tensors& inputs,
                                            const std::shared_ptr<Node>& run) const {
  std::vector<std::pair<Tensor, Origin>> changed;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const size_t result = results_.size() - inputs.size() + i;
    if (results_[result].state()->origin.node == input_origins_[i].node) continue;
    connect(inputs[i], {run, result});
    if (!results_[result].aliases()->writes.empty()) log_write(inputs[i]);
    changed.emplace_back(inputs[i], Origin{run, result});
  }
  // The log is for other views. These results already account for every write of the program.
  for (const auto& [input, result] : changed) connect(input, result);
}

Tensors DifferentiatedProgram::run(const Tensors& inputs) {
  const auto node =
      std::make_shared<ProgramRun>(shared_from_this(), origins_of(inputs), results_.size());
  Tensors outputs;
  try {
    outputs = forward_->run(inputs);
  } catch (const Error&) {
    connect_changed(inputs, node);
    throw;
  }
  connect_changed(inputs, node);
  const size_t output_count = outputs.size() - saved_.size();
  Tensors saved;
  std::ranges::transform(std::span(outputs).subspan(output_count), std::back_inserter(saved),
                         snapshot);
  if (faults::kStaleSavedValues.is_on()) {
    if (first_saved_.empty()) first_saved_ = saved;
    saved = first_saved_;
  }
  node->saved.emplace_back(std::move(saved));
  outputs.resize(output_count);
  for (size_t i = 0; i < output_count; ++i) {
    const auto is_this_output = [&](const Tensor& input) { return input.is(outputs[i]); };
    if (std::ranges::none_of(inputs, is_this_output)) connect(outputs[i], {node, i});
  }
  return outputs;
}

DifferentiatedProgram::Backward DifferentiatedProgram::record_backward(
    const Tensors& cotangents, const std::vector<bool>& wanted) const {
  Recorder recorder;
  for (const Tensor& tensor : saved_) recorder.feed(tensor);
  Tensors seeds(results_.size());
  for (size_t i = 0; i < seeds.size(); ++i) {
    if (is_present(cotangents[i]))
      seeds[i] = recorder.feed(Tensor::placeholder(results_[i].meta()));
  }
  const Origins result_origins = origins_of(results_);
  Origins asked = input_origins_;
  asked.insert(asked.end(), result_origins.begin(), result_origins.end());
  asked.resize(wanted.size());
  for (size_t i = 0; i < asked.size(); ++i) {
    if (!wanted[i]) asked[i] = {};
  }
  const Tensors gradients = backpropagate(result_origins, seeds, asked);
  std::vector<size_t> reached;
  for (size_t i = 0; i < gradients.size(); ++i) {
    if (!is_present(gradients[i])) continue;
    recorder.fetch(gradients[i]);
    reached.push_back(i);
  }
  return {Executable(recorder.take_program(), options_), std::move(reached)};
}

Tensors DifferentiatedProgram::run_backward(Tensors saved, const Tensors& cotangents,
                                            const std::vector<bool>& wanted) {
  std::vector<bool> key = wanted;
  std::ranges::transform(cotangents, std::back_inserter(key), is_present);
  if (!backwards_.contains(key)) backwards_.emplace(key, record_backward(cotangents, wanted));
  const Backward& backward = backwards_.at(key);
  Tensors feeds = std::move(saved);
  std::ranges::copy_if(cotangents, std::back_inserter(feeds), is_present);
  const Tensors fetched = backward.program.run(feeds);
  Tensors gradients(wanted.size());
  for (size_t i = 0; i < fetched.size(); ++i) gradients[backward.reached[i]] = fetched[i];
  return gradients;
}

std::string DifferentiatedProgram::text() const {
  std::string text = "# forward\n" + forward_->text();
  for (const auto& [key, backward] : backwards_) text += "# backward\n" + backward.program.text();
  return text;
}

}  // namespace autodiff

Tensors CompiledProgram::run(std::span<const Tensor> feeds) const {
  using autodiff::DifferentiatedProgram;
  const legacy::Program& source = forward_.source();
  Tensors inputs(feeds.begin(), feeds.end());
  for (const auto& [name, constant] : source.constants) inputs.push_back(constant);
  // The executor says what is wrong with missing feeds.
  if (feeds.size() != source.feeds.size() || !std::ranges::all_of(feeds, autodiff::is_present) ||
      std::ranges::none_of(inputs, &Tensor::requires_gradient)) {
    return forward_.run(feeds);
  }
  autodiff::Signature signature = autodiff::signature_of(source, inputs);
  const auto found =
      std::ranges::find(differentiated_, signature, &DifferentiatedProgram::signature);
  if (found != differentiated_.end()) return (*found)->run(inputs);
  differentiated_.push_back(
      std::make_shared<DifferentiatedProgram>(source, std::move(signature), options_));
  return differentiated_.back()->run(inputs);
}

std::string CompiledProgram::text() const {
  std::string text = forward_.text();
  for (const auto& program : differentiated_) text += program->text();
  return text;
}

}  // namespace tensorsift::engine
