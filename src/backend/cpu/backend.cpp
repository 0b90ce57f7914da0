#include "backend/cpu/backend.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "backend/cpu/compilation.h"
#include "backend/cpu/module.h"
#include "backend/cpu/schedule.h"
#include "backend/cpu/specialization.h"
#include "machine/cpu_parameters.h"
#include "machine/host_shape.h"
#include "runtime/rejections.h"
#include "support/installation.h"

namespace rewarp::cpu {
namespace {

class CpuPipeline final : public runtime::Pipeline {
 public:
  CpuPipeline(std::shared_ptr<const ir::Program> program, size_t kernel, const runtime::CompileOptions& options)
      : program_(std::move(program)),
        kernel_(kernel),
        optimize_(options.optimize),
        given_(optimize_ ? options.parameters : runtime::Parameters()),
        merge_(optimize_ && gainsFromMerging(program_->kernels[kernel])) {}

  runtime::Artifact prepare(const runtime::Launch& launch) override {
    std::shared_ptr<const Module> holder;
    return moduleFor(launch, holder).artifact();
  }

  void run(const runtime::Launch& launch) override {
    std::shared_ptr<const Module> holder;
    runGrid(moduleFor(launch, holder).code(), *program_, program_->kernels[kernel_], launch);
  }

  std::vector<runtime::Tunable> tunables(const runtime::Launch& launch) override {
    const uint32_t derived = machine::hostParameters().mergedBlocks;
    return tunablesOf(merge_ && variantFor(program_->kernels[kernel_], launch, derived).merged > 1);
  }

 private:
  /// `holder` keeps a module that is not permanent loaded.
  const Module& moduleFor(const runtime::Launch& launch, std::shared_ptr<const Module>& holder) {
    runtime::validateLaunch(*program_, program_->kernels[kernel_], launch);
    const Variant variant = variantFor(program_->kernels[kernel_], launch, merge_ ? mergedBlocksFor(launch.block) : 1);
    if (const Module* module = findPermanent(variant)) return *module;
    holder = load(variant);
    return *holder;
  }

  uint32_t mergedBlocksFor(Dim3 block) {
    for (const auto& module : std::span(permanent_).first(permanentCount_)) {
      if (module->variant().block == block) return module->settings().mergedBlocks;
    }
    return settingsFor(block).mergedBlocks;
  }

  Settings settingsFor(Dim3 block) {
    if (const std::scoped_lock lock(mutex_); latest_ && latest_->variant().block == block) return latest_->settings();
    return settingsFrom(given_ ? *given_ : tunedFor(*program_, kernel_).find(block));
  }

  const Module* findPermanent(const Variant& variant) const {
    for (const auto& module : std::span(permanent_).first(permanentCount_)) {
      if (module->variant() == variant) return module.get();
    }
    return nullptr;
  }

  std::shared_ptr<const Module> load(const Variant& variant) {
    std::unique_lock lock(mutex_);
    if (latest_ && latest_->variant() == variant) return latest_;
    // Compiling without the lock delays no other variant, and a fork meanwhile does not inherit it held.
    lock.unlock();
    auto module = std::make_shared<const Module>(*program_, kernel_, variant, optimize_, settingsFor(variant.block));
    lock.lock();
    if (permanentCount_ < permanent_.size() && findPermanent(variant) == nullptr) {
      permanent_[permanentCount_] = module;
      ++permanentCount_;
    }
    return latest_ = module;
  }

  const std::shared_ptr<const ir::Program> program_;
  const size_t kernel_;
  const bool optimize_;
  const std::optional<runtime::Parameters> given_;
  const bool merge_;
  /// The first variants are never unloaded, so they are found without a lock. Of any others, only the latest stays.
  std::array<std::shared_ptr<const Module>, 64> permanent_;
  std::atomic<size_t> permanentCount_ = 0;
  std::shared_ptr<const Module> latest_;
  std::mutex mutex_;
};

class CpuBackend final : public runtime::Backend {
 public:
  std::string_view name() const override { return "cpu"; }

  runtime::DeviceStatus status() const override {
    try {
      if (!std::filesystem::exists(installation::compiler())) {
        return {false, fmt::format("{} is missing", installation::compiler().string()), "install rewarp again"};
      }
      if (!std::filesystem::exists(installation::linker())) {
        return {false, fmt::format("{} is missing", installation::linker().string()),
                "install lld-22, or set REWARP_LLD to the path of ld.lld"};
      }
      const uint32_t threads = WorkerPool::shared().threads();
      const std::string processor = requestedProcessor();
      return {true, fmt::format("{}, {} thread{}{}", machine::hostShape().deviceName, threads, threads == 1 ? "" : "s",
                                processor.empty() ? "" : ", code for " + processor)};
    } catch (const Error& error) {
      return {false, error.what(), error.diagnostics().front().suggestedFix};
    }
  }

  std::unique_ptr<runtime::Pipeline> createPipeline(std::shared_ptr<const ir::Program> program, size_t kernel,
                                                    const runtime::CompileOptions& options) const override {
    runtime::throwIfRejected(*program, program->kernels[kernel]);
    return std::make_unique<CpuPipeline>(std::move(program), kernel, options);
  }
};

}  // namespace

std::unique_ptr<runtime::Backend> createBackend() { return std::make_unique<CpuBackend>(); }

}  // namespace rewarp::cpu
