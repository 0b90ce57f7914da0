#include "port/planner/prompt.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "ir/text.h"
#include "port/planner/answer.h"
#include "port/session/json.h"
#include "support/files.h"

namespace rewarp::port::planner {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxSourceBytes = 256 << 10;

/// Both providers' JSON modes need the word, and DeepSeek's an example too.
constexpr const char* kInstructions = R"json(You say what a CUDA kernel computes, as a TilePlan. A prover checks it.
Reply with one json object, in one of three forms. Any other key is an error.

{"plan": {"sizes": [{"name": NAME, "dividend": SIZE, "divisor": SIZE}], "axes": [{"name": NAME, "extent": SIZE}],
          "values": [{"name": NAME, "value": VALUE}], "outputs": [{"tensor": NAME, "index": INDEX, "value": VALUE}]}}
{"annotation_request": "a question for the kernel's author"}
{"cannot_translate": true, "risks": ["why no plan fits"]}

Each field is a string. "sizes", which are quotients rounded down, and "values" may be left out.
SIZE: a polynomial in integers, integer parameters, named sizes, and gridDim.x to blockDim.z. Prefer parameters.
INDEX: counts elements. A SIZE that may also have axes, but no product of two axes.
VALUE: a load TENSOR[INDEX]; a scalar parameter; an earlier named value; a constant with its type, as in f32(0.5);
  + - * / on two values of one type; fmin fmax fma pow fneg fabs sqrt rsqrt exp log tanh erf floor flt fle feq select
  as calls; fconvert<f32>(v) between floating types; stof<f32>(n) from an integer;
  reduce(OP, AXIS, VALUE) with OP one of fadd fmin fmax add smin smax;
  reduce(OP, AXIS <= OTHER, VALUE), which ends at the index of another axis.
An axis is no VALUE. An output is stored at every point of the axes in its index, no element twice, and every other axis
of its value must be reduced. There is one output for each tensor that the kernel writes. Loads see memory as it was
before the launch.

For plan(x: f16*, y: f32*, rows: i32, cols: i32), where each row is divided by its greatest magnitude:
{"plan": {"axes": [{"name": "r", "extent": "rows"}, {"name": "c", "extent": "cols"}, {"name": "k", "extent": "cols"}],
 "values": [{"name": "top", "value": "reduce(fmax, k, fabs(fconvert<f32>(x[r * cols + k])))"}],
 "outputs": [{"tensor": "y", "index": "r * cols + c", "value": "fconvert<f32>(x[r * cols + c]) / top"}]}}
)json";

/// The fields that say something of the kernel, and nothing of this machine.
std::string describeContract(const Binding& binding, const Contract& contract) {
  const Json whole = toJson(contract);
  Json part;
  for (const char* key : {"entry", "tensors", "launch", "cuda_features", "assumptions"}) part[key] = whole[key];
  const SymbolValues values = binding.spec().values();
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i]) part["symbols"][binding.spec().symbols[i].name] = fmt::format("{}", static_cast<double>(*values[i]));
  }
  part["defines"] = binding.spec().source.defines;
  part["no_plan_so_far_because"] = std::get<NoProof>(contract.proof).reason;
  return part.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// The spec's own, and the header that has the kernel, if one does.
std::vector<fs::path> sourcesOf(const Binding& binding) {
  std::vector<fs::path> files = binding.spec().source.files;
  const fs::path home = binding.program().resolve(binding.kernel().location).file;
  std::error_code ignored;
  // A Program or PTX may name any file as its origin.
  if (files.front().extension() == ".cu" && is_regular_file(home, ignored) &&
      std::ranges::none_of(files, [&](const fs::path& file) { return equivalent(file, home, ignored); })) {
    files.push_back(home);
  }
  return files;
}

}  // namespace

Prompt writePrompt(const Binding& binding, const Contract& contract) {
  Prompt prompt;
  std::string sources;
  for (const fs::path& file : sourcesOf(binding)) {
    std::string text = readTextFile(file);
    if (text.find('\0') != std::string::npos) text = ir::print(binding.program(), {.locations = false});
    sources += fmt::format("\nThe file {}:\n{}", file.filename().string(), text);
    prompt.files.push_back(file);
  }
  if (sources.size() > kMaxSourceBytes) {
    failRequest("llm_request_failed", fmt::format("the source is over {} bytes long, and is not sent", kMaxSourceBytes),
                "put the kernel in a file of its own");
  }
  prompt.messages = {{"system", kInstructions},
                     {"user", fmt::format("The contract:\n{}\n{}\nGive the json for {}",
                                          describeContract(binding, contract), sources, headerOf(binding))}};
  return prompt;
}

}  // namespace rewarp::port::planner
