#pragma once

#include "backend/device/log.h"
#include "ir/builder.h"

namespace rewarp::device {

/// Appends the ops with which a kernel writes its Log. The first gives the kernel one more pointer parameter.
class LogWriter {
 public:
  /// `kernel` is a copy of the program's.
  LogWriter(const ir::Program& program, ir::Kernel& kernel) : program_(program), kernel_(kernel) {}

  /// Replaces each `print` and `trap` with plain accesses and atomics. A thread that traps exits.
  void replacePrintsAndTraps();
  /// Appends the ops that fail the launch with this error. The thread goes on.
  void fail(ir::Builder& b, Failure failure, Diagnostic diagnostic);

  const Log& log() const { return log_; }
  /// None if there is no site.
  ir::Value parameter() const { return parameter_; }

 private:
  uint32_t addSite(Log::Site site);
  ir::Value at(ir::Builder& b, uint32_t offset) const;
  void noteFailure(ir::Builder& b, uint32_t site, ir::Value text) const;
  void appendRecord(ir::Builder& b, const ir::Op& print, uint32_t argumentBytes);
  void noteAddresses(const std::vector<bool>& isNamed);

  const ir::Program& program_;
  ir::Kernel& kernel_;
  Log log_;
  ir::Value parameter_;
};

}  // namespace rewarp::device
