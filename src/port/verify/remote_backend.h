#pragma once

#include <optional>

#include "runtime/backend.h"

namespace rewarp::port {

/// A back end whose driver is never loaded in this process, since a forked child could not use it. Its status comes
/// from a child, and each child that `execute` starts opens the device and compiles for itself.
class RemoteBackend final : public runtime::Backend {
 public:
  explicit RemoteBackend(const runtime::Backend& backend) : backend_(backend) {}

  std::string_view name() const override { return backend_.name(); }
  runtime::DeviceStatus status() const override;
  /// A refusal comes with the first launch.
  std::unique_ptr<runtime::Pipeline> createPipeline(std::shared_ptr<const ir::Program> program, size_t kernel,
                                                    const runtime::CompileOptions& options) const override;

 private:
  const runtime::Backend& backend_;
  mutable std::optional<runtime::DeviceStatus> status_;
};

/// Only the child that launched knows what such a back end ran. Its reply starts with the first function's text, which
/// the second takes off and gives to an artifact that says nothing of it yet.
std::string packSubstitution(const runtime::Pipeline& pipeline);
void unpackSubstitution(std::string& reply, runtime::Artifact& artifact);

}  // namespace rewarp::port
