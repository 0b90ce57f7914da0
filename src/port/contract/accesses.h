#pragma once

#include <optional>
#include <vector>

#include "analysis/provenance.h"
#include "port/spec/binding.h"

namespace rewarp::port {

/// A load, a store or an atomic, and everything that it may touch.
struct MemoryAccess {
  const ir::Op* op;
  std::vector<analysis::Object> objects;

  bool mayTouch(analysis::Object object) const;
};

/// How a kernel may use an object.
struct Usage {
  bool read = false;
  bool written = false;

  /// An object that is never used counts as read.
  Access access() const { return !written ? Access::Read : read ? Access::ReadWrite : Access::Write; }
};

/// A kernel's memory accesses, in program order. It over-approximates: an access that no thread reaches counts.
class Accesses {
 public:
  explicit Accesses(const ir::Kernel& kernel);

  const std::vector<MemoryAccess>& all() const { return accesses_; }
  Usage usageOf(analysis::Object object) const;
  /// None for a tensor that the kernel may also reach through a pointer in memory.
  std::optional<Usage> usageOf(const Binding& binding, size_t tensor) const;

  /// What a spec should say of each parameter.
  std::vector<Access> suggestAccess() const;

 private:
  const ir::Kernel& kernel_;
  analysis::Provenance provenance_;
  std::vector<MemoryAccess> accesses_;
};

/// The index into Spec::tensors of the tensor that `object` is, if it is one.
std::optional<size_t> tensorOf(const Binding& binding, analysis::Object object);

/// Throws a BadInput Error if a store can only go to a `read` tensor. Warns of a `write` tensor that none goes to.
std::vector<Diagnostic> checkAccess(const Binding& binding);

/// The error for a `read` tensor that a launch has written, at the store that is likeliest to have done it.
Diagnostic writtenInputError(const Binding& binding, size_t tensor);

}  // namespace rewarp::port
