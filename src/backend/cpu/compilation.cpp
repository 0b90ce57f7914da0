#include "backend/cpu/compilation.h"

#include <utility>

#include "backend/cpu/host.h"
#include "ir/text.h"
#include "runtime/compiler.h"
#include "support/environment.h"
#include "support/files.h"
#include "support/hash.h"

namespace rewarp::cpu {

std::string requestedProcessor() { return environmentVariable("REWARP_CPU").value_or(""); }

Compilation::Compilation(const ir::Program& program, size_t kernel, const CodeOptions& options)
    : input_(ir::print(ir::Program{program.files, program.globals, {program.kernels[kernel]}})) {
  constexpr const char* kOutputNames[] = {"so", "asm", "llvm", "lowered", "remarks"};
  flags_ = {"--kernel", "0", "--emit", kOutputNames[static_cast<size_t>(options.output)], "--block"};
  for (int axis = 0; axis < 3; ++axis) flags_.push_back(std::to_string(options.variant.block[axis]));
  if (options.variant.huge) flags_.emplace_back("--huge");
  if (options.variant.disjoint) flags_.emplace_back("--disjoint");
  flags_.push_back("--merged=" + std::to_string(options.variant.merged));
  if (options.gang.lanes != 0) flags_.push_back("--lanes=" + std::to_string(options.gang.lanes));
  if (options.gang.threads != 0) flags_.push_back("--threads-per-pass=" + std::to_string(options.gang.threads));
  if (!options.optimize) flags_.emplace_back("--no-optimize");
  const std::string processor = options.processor.empty() ? requestedProcessor() : options.processor;
  if (!processor.empty()) flags_.push_back("--processor=" + processor);
}

std::string Compilation::key() const {
  Hasher key;
  key.add(runtime::compilerIdentity()).add(processorIdentity()).add(input_);
  for (const std::string& flag : flags_) key.add(flag);
  return key.digest();
}

std::string Compilation::run() const {
  const TemporaryDirectory work;
  const std::filesystem::path input = work.path() / "kernel.rir";
  const std::filesystem::path output = work.path() / "kernel.out";
  writeFile(input, input_);
  std::vector<std::string> arguments{"cpu", input, "-o", output};
  arguments.insert(arguments.end(), flags_.begin(), flags_.end());
  runtime::runCompiler(std::move(arguments));
  return readFile(output);
}

std::string Compilation::runForObject(const std::string& suffix) const {
  Compilation object = *this;
  object.flags_.push_back("--object=" + suffix);
  return object.run();
}

}  // namespace rewarp::cpu
