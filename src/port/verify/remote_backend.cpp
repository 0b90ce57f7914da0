#include "port/verify/remote_backend.h"

#include "port/verify/isolate.h"

namespace rewarp::port {
namespace {

constexpr std::chrono::seconds kPatience{60};

class LatePipeline final : public runtime::Pipeline {
 public:
  explicit LatePipeline(std::function<std::unique_ptr<runtime::Pipeline>()> create) : create_(std::move(create)) {}

  runtime::Artifact prepare(const runtime::Launch& /*launch*/) override { return {}; }

  void run(const runtime::Launch& launch) override {
    if (!pipeline_) pipeline_ = create_();
    pipeline_->run(launch);
  }

  std::optional<runtime::Substitution> substitution() const override {
    return pipeline_ ? pipeline_->substitution() : std::nullopt;
  }

 private:
  const std::function<std::unique_ptr<runtime::Pipeline>()> create_;
  std::unique_ptr<runtime::Pipeline> pipeline_;
};

}  // namespace

std::string packSubstitution(const runtime::Pipeline& pipeline) {
  const std::optional<runtime::Substitution> found = pipeline.substitution();
  const auto [replacement, reason, expression, proof] = found.value_or(runtime::Substitution{});
  return replacement + '\0' + reason + '\0' + expression + '\0' + proof + '\0';
}

void unpackSubstitution(std::string& reply, runtime::Artifact& artifact) {
  runtime::Substitution found;
  for (std::string* part : {&found.replacement, &found.reason, &found.expression, &found.proof}) {
    *part = reply.substr(0, reply.find('\0'));
    reply.erase(0, part->size() + 1);
  }
  if (!artifact.substitution && !found.reason.empty()) artifact.substitution = std::move(found);
}

runtime::DeviceStatus RemoteBackend::status() const {
  if (status_) return *status_;
  try {
    const Ending ending = runIsolated(kPatience, [&](const Watchdog&) {
      runtime::DeviceStatus found = backend_.status();
      if (found.available) return found.description;
      throw Error(
          Failure::Unsupported,
          Diagnostic{.code = "backend_unavailable", .message = found.description, .suggestedFix = found.remedy});
    });
    if (ending.kind == Ending::Kind::Returned) return status_.emplace(runtime::DeviceStatus{true, ending.text});
    status_ = {
        false,
        ending.kind == Ending::Kind::Crashed ? "its driver crashed: " + ending.text : "its driver does not answer",
        "install the driver again"};
  } catch (const Error& error) {
    status_ = {false, error.what(), error.diagnostics().front().suggestedFix};
  }
  return *status_;
}

std::unique_ptr<runtime::Pipeline> RemoteBackend::createPipeline(std::shared_ptr<const ir::Program> program,
                                                                 size_t kernel,
                                                                 const runtime::CompileOptions& options) const {
  return std::make_unique<LatePipeline>([&backend = backend_, program = std::move(program), kernel, options] {
    return backend.createPipeline(program, kernel, options);
  });
}

}  // namespace rewarp::port
