#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "backend/ascendc/project/case.h"
#include "backend/ascendc/project/operator.h"
#include "cli/tune.h"
#include "port/profile/report.h"
#include "port/tune/report.h"

namespace rewarp::cli {

/// Times the candidates of `tune --backend ascendc` with `msprof op`.
class Profiling {
 public:
  /// Refuses flags that cannot be honoured. `hasNpu` is whether the generated programs run on one.
  Profiling(const TuneFlags& flags, bool hasNpu);

  /// The user's command runs each candidate, from its project.
  bool needsProjects() const;

  /// Gives seconds to each verified candidate, if anything can. `operators` are theirs.
  port::ProfileReport run(std::span<port::Candidate> candidates, std::span<const ascendc::Operator> operators,
                          const ascendc::Case& launch, Console& console) const;

 private:
  const TuneFlags& flags_;
  port::ProfileReport::Subject subject_ = port::ProfileReport::Subject::Nothing;
  std::vector<std::string> command_;
};

}  // namespace rewarp::cli
