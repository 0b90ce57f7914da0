#pragma once

#include <functional>
#include <vector>

#include "ir/kernel.h"

namespace rewarp::analysis {

/// Which values may differ between threads that compute them together, and where such threads may part.
/// Whatever it calls uniform is so in every race-free kernel; what it calls varying or divergent may not be.
class Uniformity {
 public:
  /// Whether the result of an op that is not a construct may vary, given what is known so far. It is asked in program
  /// order, again and again until nothing changes.
  using Rule = std::function<bool(const ir::Op&, const Uniformity&)>;

  /// Among the threads of a block.
  explicit Uniformity(const ir::Kernel& kernel);
  /// Under another rule, for the ops in `root`. Values from outside it are uniform.
  Uniformity(const ir::Kernel& kernel, const ir::Region& root, const Rule& rule);

  /// A value that is newer than the analysis counts as varying.
  bool varies(ir::Value value) const { return value.index >= varying_.size() || varying_[value.index]; }
  bool anyOperandVaries(const ir::Op& op) const;

  /// For a construct: whether threads may wait in it for others, in its other arm, at its end or for its next
  /// iteration. For a jump: whether some of the threads that entered its target may take it without the others.
  bool diverges(ir::OpId id) const { return facts_[id.index].diverges; }

  /// Whether threads may reach a loop's next iteration at different times.
  bool continuesApart(ir::OpId loop) const { return facts_[loop.index].continuesApart; }

  /// Whether no construct around the op diverges, so that every thread that has not exited reaches it, or none does.
  bool isConvergent(ir::OpId id) const { return !facts_[id.index].inDivergent; }

 private:
  struct Facts {
    bool diverges = false;
    bool continuesApart = false;
    bool inDivergent = false;
    uint32_t breaks = 0;
    uint32_t continues = 0;
  };

  void visit(const ir::Region& region, const Rule& rule);
  void visitJump(ir::OpId id);
  void mark(ir::Value value, bool varying);
  void set(bool& fact, bool value);

  const ir::Kernel& kernel_;
  std::vector<bool> varying_;
  std::vector<Facts> facts_;
  std::vector<ir::OpId> enclosing_;
  bool changed_ = true;
};

}  // namespace rewarp::analysis
