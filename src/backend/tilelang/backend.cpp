#include "backend/tilelang/backend.h"

#include <fmt/core.h>

#include "backend/ascendc/held.h"
#include "backend/tilelang/generate.h"
#include "backend/tilelang/worker.h"
#include "support/files.h"

namespace rewarp::tilelang {
namespace {

std::string describeTarget() { return fmt::format("TileLang {}, on its CPU target", Python::find().version); }

void runOnCpu(const ascendc::Operator& op, ascendc::Case& launch) {
  const TemporaryDirectory scratch;
  const std::filesystem::path folder = absolute(scratch.path());
  writeFile(folder / "program.py", op.source);
  writeCase(op, launch, folder);
  const std::string failure = askWorker({folder / "program.py", folder, folder});
  if (!failure.empty()) {
    throw Error(Failure::Unsupported,
                Diagnostic{.code = "tilelang_failed",
                           .message = fmt::format("TileLang cannot run `{}`: {}", op.name, failure),
                           .suggestedFix = "use TileLang 0.1.16 with g++, or --backend cpu"});
  }
  for (size_t i = 0; i < launch.memories.size(); ++i) launch.memories[i] = ascendc::readResult(folder, i);
}

class TileKernel final : public device::Kernel {
 public:
  explicit TileKernel(std::shared_ptr<const ir::Program> program) : program_(std::move(program)) {}

  void prepare(const Launch& /*launch*/) override {}
  void run(const Launch& launch) override { ascendc::Ported(*program_, launch, portToCpu).run(launch, runOnCpu); }

 private:
  const std::shared_ptr<const ir::Program> program_;
};

class TileDevice final : public device::Device {
 public:
  std::string description() const override { return describeTarget(); }
  Capabilities capabilities() const override { return {.hasAddresses = false, .mathsUlps = 16}; }
  std::unique_ptr<device::Kernel> compile(std::shared_ptr<const ir::Program> program, bool /*optimize*/) override {
    return std::make_unique<TileKernel>(std::move(program));
  }
  std::unique_ptr<device::Memory> allocate(uint64_t size) override {
    return std::make_unique<ascendc::HeldMemory>(size);
  }
};

}  // namespace

std::shared_ptr<Backend> createBackend() {
  return device::createBackend(
      {.backend = "tilelang",
       .list = [](const BackendOptions&) { return std::vector<device::Listing>{{describeTarget()}}; },
       .open = [](size_t, const BackendOptions&) -> std::unique_ptr<device::Device> {
         return std::make_unique<TileDevice>();
       },
       // Even the list starts Python.
       .isOnlyByName = true});
}

}  // namespace rewarp::tilelang
