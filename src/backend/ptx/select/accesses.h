#pragma once

#include "analysis/provenance.h"
#include "backend/ptx/select/addresses.h"

namespace rewarp::nvptx {

/// What the patterns know of a kernel's accesses, and the selection that they fill in.
class Accesses {
 public:
  Accesses(const ir::Program& program, ir::Kernel& kernel, const Target& target, Selection& selection);

  ir::Kernel& kernel;
  Selection& selection;

  Transfer& operator[](ir::OpId access) { return selection.transfers.at(access); }
  const Transfer& operator[](ir::OpId access) const { return selection.transfers.at(access); }
  /// As the op had it at first.
  const LinearAddress& addressOf(ir::OpId access) const { return places_.at(access).address; }
  /// If not, LLVM splits it into several instructions.
  bool isAligned(ir::OpId access) const { return kernel[access].access.alignment >= (*this)[access].bytes; }
  /// Such as "`x`", or "memory".
  std::string nameOf(ir::OpId access) const;

  /// The first op in `other` that a plain access cannot change places with. `inOneIteration` says that no loop has
  /// gone round between the two.
  std::optional<ir::OpId> findObstacle(ir::OpId access, ir::OpId other, bool inOneIteration = true) const;
  /// Such as "a barrier on line 7".
  std::string describe(ir::OpId id) const;
  /// Such as "a store to `y` on line 7 may overlap it".
  std::string describeObstacle(ir::OpId obstacle) const;

  void note(Finding finding) { selection.findings.push_back(std::move(finding)); }
  void block(Pattern pattern, ir::OpId at, std::string reason) {
    note({.pattern = pattern, .location = kernel[at].location, .detail = std::move(reason)});
  }

 private:
  struct Place {
    ir::Value pointer;
    LinearAddress address;
  };

  Space spaceOf(analysis::Object object) const;
  Space spaceOf(ir::Value pointer) const;
  bool mayOverlap(ir::OpId a, ir::OpId b, bool inOneIteration) const;

  const ir::Program& program_;
  const analysis::Provenance provenance_;
  std::unordered_map<ir::OpId, Place> places_;
};

}  // namespace rewarp::nvptx
