#include "backend/ptx/compilation.h"

#include <fmt/format.h>

#include "ir/binary.h"
#include "ir/walk.h"
#include "runtime/cache.h"
#include "runtime/compiler.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/installation.h"

namespace rewarp::nvptx {

std::vector<uint32_t> multiplesOf(const ir::Kernel& kernel, const intent::Shape& shape) {
  std::vector<uint32_t> multiples;
  for (const ir::Parameter& parameter : kernel.parameters) {
    const bool counts = !isFloat(kernel.typeOf(parameter.value)) && parameter.aggregateSize == 0;
    const uint64_t bits = (counts ? shape.arguments[multiples.size()].bits : 1) | kWidestAccess;
    multiples.push_back(bits & -bits);
  }
  return multiples;
}

bool gainsFromMultiples(const Lowered& lowered, const LowerOptions& options) {
  const auto countAccesses = [&](std::vector<uint32_t> multiples) {
    ir::Kernel kernel = lowered.program.kernels[0];
    select(lowered.program, kernel, {options.architecture, options.block, std::move(multiples)});
    size_t count = 0;
    walk(kernel, kernel.body, [&](ir::OpId id) { count += kernel[id].has(ir::Reads | ir::Writes); });
    return count;
  };
  return countAccesses({}) != countAccesses(std::vector(lowered.program.kernels[0].parameters.size(), kWidestAccess));
}

Compilation::Compilation(const Lowered& lowered, const LowerOptions& options, const std::vector<uint32_t>& multiples,
                         const ProvedProduct* proved)
    : flags_{fmt::format("--arch={}", options.architecture->name)} {
  ir::Program program = lowered.program;
  if (proved != nullptr) {
    const ir::Program epilogue{program.files, {}, {proved->epilogue}};
    program.kernels.push_back(lower(epilogue, {options.architecture}).program.kernels[0]);
    flags_.push_back(fmt::format("--product={}", fmt::join(proved->product.pack(), ",")));
  }
  input_ = ir::encode(program);
  if (options.block) flags_.emplace_back("--block");
  for (int axis = 0; options.block && axis < 3; ++axis) flags_.push_back(std::to_string((*options.block)[axis]));
  if (!multiples.empty()) flags_.push_back(fmt::format("--multiples={}", fmt::join(multiples, ",")));
  if (!options.optimize) flags_.emplace_back("--no-optimize");
}

std::string Compilation::compile() const {
  const TemporaryDirectory work;
  const std::filesystem::path input = work.path() / "kernel.rwp";
  const std::filesystem::path output = work.path() / "kernel.ptx";
  writeFile(input, input_);
  std::vector<std::string> arguments{"ptx", input, "-o", output};
  arguments.insert(arguments.end(), flags_.begin(), flags_.end());
  runtime::runCompiler(std::move(arguments));
  return readFile(output);
}

std::string Compilation::run(const std::filesystem::path& store) const {
  Hasher key;
  key.add(store.empty() ? runtime::compilerIdentity() : std::string(installation::version())).add(input_);
  for (const std::string& flag : flags_) key.add(flag);
  const std::string name = key.digest() + ".ptx";
  if (store.empty()) {
    const runtime::Cache cache;
    const std::optional<runtime::Cache::Entry> entry = cache.find(name);
    return entry ? entry->contents : cache.store(name, compile()).contents;
  }
  if (!exists(store / name)) {
    createDirectories(store);
    writeFile(store / name, compile());
  }
  return readFile(store / name);
}

}  // namespace rewarp::nvptx
