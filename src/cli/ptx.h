#pragma once

#include "cli/shape_target.h"
#include "cli/source.h"
#include "intent/plan/shape.h"
#include "rewarp/ptx.h"

/// What `emit --to ptx` and `audit` share, so that the second describes the first's text.
namespace rewarp::cli {

struct PtxSubject {
  Program program;  ///< It has one kernel.
  PtxOptions options;
  std::optional<intent::Shape> shape;  ///< None unless the spec gives the whole launch.
  std::optional<TargetShape> target;
  std::vector<std::string> inputs;  ///< The files that it was read from.

  /// Throws unless the kernel fits the target, as far as its launch is known.
  void requireRoom() const;
};

PtxSubject readForPtx(const SourceFlags& source, const PtxFlags& flags, bool needsLaunch, Console& console);

int emitAsPtx(const EmitFlags& flags, Console& console);

}  // namespace rewarp::cli
