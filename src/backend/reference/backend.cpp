#include "backend/reference/backend.h"

#include <algorithm>
#include <utility>

#include "interpreter/interpreter.h"
#include "runtime/rejections.h"

namespace rewarp::reference {
namespace {

class ReferencePipeline final : public runtime::Pipeline {
 public:
  ReferencePipeline(std::shared_ptr<const ir::Program> program, size_t kernel, std::vector<std::string> allowed)
      : program_(std::move(program)), kernel_(program_->kernels.at(kernel)), options_{.allowed = std::move(allowed)} {
    runtime::throwIfRejected(*program_, kernel_);
  }

  runtime::Artifact prepare(const runtime::Launch& launch) override {
    runtime::validateLaunch(*program_, kernel_, launch);
    return {};
  }

  void run(const runtime::Launch& launch) override {
    interpreter::Options options = options_;
    options.timeout = launch.timeout;
    interpreter::Result result = interpreter::interpret(*program_, kernel_, launch, options);
    if (result.hasErrors()) throw Error(Failure::KernelFault, std::move(result.diagnostics));
    if (launch.warn) std::ranges::for_each(result.diagnostics, launch.warn);
  }

 private:
  std::shared_ptr<const ir::Program> program_;
  const ir::Kernel& kernel_;
  interpreter::Options options_;
};

class ReferenceBackend final : public runtime::Backend {
 public:
  std::string_view name() const override { return "reference"; }
  runtime::DeviceStatus status() const override { return {.available = true, .description = "reference interpreter"}; }

  // It never optimises: the program as written is what it is the reference for.
  std::unique_ptr<runtime::Pipeline> createPipeline(std::shared_ptr<const ir::Program> program, size_t kernel,
                                                    const runtime::CompileOptions& options) const override {
    return std::make_unique<ReferencePipeline>(std::move(program), kernel, options.allowedFaults);
  }
};

}  // namespace

std::unique_ptr<runtime::Backend> createBackend() { return std::make_unique<ReferenceBackend>(); }

}  // namespace rewarp::reference
