// A spec, its expressions, and the .npy files that it names. With the binary form, these make up a saved launch.

#include <algorithm>
#include <cmath>

#include "ir/text.h"
#include "port/spec/arguments.h"
#include "port/spec/npy.h"
#include "runtime/globals.h"
#include "runtime/kernel_names.h"
#include "support/files.h"
#include "target.h"

namespace rewarp::fuzz {
namespace {

using namespace port;

/// A mutant may rightly ask for more memory than is quick to fill.
constexpr uint64_t kMostBytes = 1 << 14;

bool isSmall(const Spec& spec, const SymbolValues& values) {
  return std::ranges::all_of(spec.tensors, [&](const TensorSpec& tensor) {
    const TensorType type = TensorType::evaluate(tensor, values);
    return type.bytes() <= kMostBytes && type.count() <= kMostBytes;
  });
}

bool isSmall(const ir::Program& program, size_t kernel) {
  return std::ranges::all_of(program.globals, [](const ir::Global& global) { return global.size <= kMostBytes; }) &&
         std::ranges::all_of(program.kernels[kernel].parameters,
                             [](const ir::Parameter& parameter) { return parameter.aggregateSize <= kMostBytes; });
}

/// The files that a mutant names are never opened.
const TensorOptions kNoFiles{.generatedOnly = true};

Inputs specSeeds() { return seedsIn("specs.txt") + projectFiles("tests/corpus/kernels", "spec.yaml"); }

void checkSpec(std::string_view text) {
  static const ir::Program kProgram = ir::parse(seedsIn("parameters.rir").front());
  const Spec spec = mayRefuse([&] { return parseSpec(text); });
  for (const size_t kernel : runtime::kernelsNamed(kProgram, spec.source.entry)) {
    if (!spec.source.entry.empty()) return mayRefuse([&] { checkBinding(text, kProgram, kernel); });
  }
  mayRefuse([&] {
    const SymbolValues values = spec.values();
    for (const size_t symbol : spec.shapeSymbols()) require(symbol < values.size(), "a shape's symbol exists");
    if (spec.launch.isComplete()) spec.launch.evaluate(values);
    if (!isSmall(spec, values)) return;
    require(Tensors(spec, values, kNoFiles).size() == spec.tensors.size(), "each tensor is made");
  });
}

Inputs expressionSeeds() {
  return {"ceil_div(n, 256)",
          "(n + k - 1) // k * 4",
          "max(1, min(n, k, 0x10)) % -3",
          "2 * n - (7 - k)",
          "1_000 * n",
          "-1e-5f",
          "-.inf",
          "true",
          "9223372036854775807 - n",
          "n"};
}

void checkExpression(std::string_view text) {
  const auto parse = [](std::string_view source) {
    return Expression::parse(source, {}, [](std::string_view name) { return name == "n" ? 0 : name == "k" ? 1 : 2; });
  };
  const SymbolValues values{1000, -7, std::nullopt};
  const Expression expression = mayRefuse([&] { return parse(text); });
  const Number value = mayRefuse([&] { return expression.evaluate(values); });
  const Number again = parse(expression.text()).evaluate(values);
  require(again == value || (std::isnan(again) && std::isnan(value)), "its text has the same value");
  if (const std::optional<int64_t> integer = toInteger(value)) {
    const std::optional<int64_t> n = expression.solve(0, *integer, values);
    require(!n || *n == *values[0], "solving finds the value that the symbol had");
  }
}

/// Memory of exactly the tensor's size, so that the address sanitizer sees an overrun.
struct OwnedTensor {
  explicit OwnedTensor(const TensorType& type) : bytes(type.bytes()), tensor{"x", type, bytes.data()} {}

  std::vector<std::byte> bytes;
  Tensor tensor;
};

const TensorType kArrayTypes[] = {{DataType::Float32, {2, 3}, {1, 4}},
                                  {DataType::Int64, {}, {}},
                                  {DataType::Bool, {5}, {1}},
                                  {DataType::BFloat16, {2, 1, 2}, {2, 2, 1}},
                                  {DataType::UInt8, {3, 0}, {1, 1}}};

Inputs npySeeds() {
  Inputs seeds;
  for (const TensorType& type : kArrayTypes) {
    const std::filesystem::path path = scratchFile("seed.npy", "");
    writeNpy(path, OwnedTensor(type).tensor);
    std::string file = seeds.emplace_back(readFile(path));
    std::ranges::replace(file, '<', '>');
    seeds.push_back(file.replace(file.find("False"), 5, "True "));
  }
  return seeds;
}

void checkNpy(std::string_view file) {
  const std::filesystem::path path = scratchFile("input.npy", file);
  Refusal first;
  for (const TensorType& type : kArrayTypes) {
    const OwnedTensor read(type);
    try {
      mayRefuse([&] { readNpy(path, read.tensor); });
    } catch (const Refusal& refusal) {
      if (first.message.empty()) first = refusal;
      continue;
    }
    const OwnedTensor again(type);
    writeNpy(path, read.tensor);
    readNpy(path, again.tensor);
    return require(again.bytes == read.bytes, "what is read can be written and read back");
  }
  throw Refusal(first);
}

}  // namespace

void checkBinding(std::string_view spec, const ir::Program& program, size_t kernel) {
  const Binding binding(parseSpec(spec), std::make_shared<const ir::Program>(program), kernel);
  binding.requireComplete();
  const SymbolValues values = binding.spec().values();
  if (!isSmall(binding.spec(), values) || !isSmall(program, kernel)) return;
  const Tensors tensors(binding.spec(), values, kNoFiles);
  const runtime::Globals globals(program);
  Arguments arguments(binding);
  const runtime::Launch launch = arguments.bind(values, tensors.buffers(), globals.buffers());
  require(launch.arguments.size() == binding.kernel().parameters.size(), "each parameter has an argument");
}

std::vector<Target> specTargets() {
  return {{"spec", specSeeds, checkSpec, 1000},
          {"expression", expressionSeeds, checkExpression, 3000},
          {"npy", npySeeds, checkNpy, 500}};
}

}  // namespace rewarp::fuzz
