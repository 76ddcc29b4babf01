#include "targets/examples.h"

#include <algorithm>

#include "base/user_error.h"
#include "catalogue/program.h"

namespace tensorsift {
namespace {

Case program_calling(const Json& example, const std::string& code, size_t calls = 1) {
  Case program = empty_program(calls);
  for (const std::string& text : {code, example.at("definitions").get<std::string>()}) {
    if (!text.empty()) program.preamble.push_back(given_code(text));
  }
  program.body.insert(
      program.body.begin(),
      given_code("v0 = " + example.at("call").get<std::string>(), example.at("name")));
  return with_results(std::move(program), {"v0"});
}

Case with_given_arguments(const Json& example, const std::string& code) {
  const std::vector<std::vector<std::string>> calls = example.at("calls");
  Case program = program_calling(example, code, calls.size());
  for (size_t i = 0; i < calls.at(0).size(); ++i) {
    program.parameters.push_back("x" + std::to_string(i));
    for (size_t call = 0; call < calls.size(); ++call)
      program.calls[call].push_back({Node::Kind::kOpaque, calls[call].at(i)});
  }
  return program;
}

Case with_recipes(const Json& example, const std::string& code, const Dialect& dialect) {
  std::vector<Input> inputs;
  for (const Json& tensor : example.at("inputs")) {
    const Shape shape = tensor.at("shape");
    const DType dtype = dtype_named(tensor.at("dtype").get<std::string>()).value();
    inputs.push_back({.dtype = dtype,
                      .shape = shape,
                      .values = is_integral(dtype) ? Input::Values::kWhole : Input::Values::kReal,
                      .low = tensor.at("low"),
                      .high = tensor.at("high"),
                      .seed = static_cast<int>(inputs.size()),
                      .layout = tensor.at("layout"),
                      .requires_grad = tensor.at("requires_grad")});
  }
  // Beside floats, integers are mostly indices, lengths or masks.
  const bool has_floats = !std::ranges::all_of(inputs, is_integral, &Input::dtype);
  Case program = program_calling(example, code);
  for (Input& input : inputs) {
    input.selects = has_floats && is_integral(input.dtype);
    program.parameters.push_back("x" + std::to_string(program.parameters.size()));
    program.calls[0].push_back(input_node(input, dialect));
  }
  return program;
}

}  // namespace

Examples read_examples(Target& target, const std::string& source, const std::string& name) try {
  const Json reply = target.request({{"op", "examples"}, {"source", source}, {"name", name}});
  Examples examples{reply.at("code")};
  for (const Json& example : reply.at("given"))
    examples.given.push_back(with_given_arguments(example, examples.code));
  for (const Json& example : reply.at("examples"))
    examples.recipes.push_back(with_recipes(example, examples.code, target.dialect()));
  return examples;
} catch (const WorkerLost& loss) {
  throw UserError("making its inputs ends the worker" + loss.explanation());
}

std::vector<Part> parts_of(Target& target, const Examples& examples, const Case& program) try {
  const Json reply =
      target.request({{"op", "parts"}, {"source", print_snippet(program, target.dialect())}});
  std::vector<Part> parts;
  for (const Json& part : reply.at("examples"))
    parts.push_back(
        {with_recipes(part, examples.code, target.dialect()), part.at("leaving_it_eager")});
  return parts;
} catch (const WorkerLost&) {
  // Eager itself crashes, and the whole is the finding.
  return {};
}

}  // namespace tensorsift
