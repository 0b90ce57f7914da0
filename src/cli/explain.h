#pragma once

#include <span>
#include <string>
#include <vector>

#include "port/verify/benchmark.h"

namespace rewarp::cli {

/// What the CPU back end makes of each place in the source, in the variant that this launch gets.
std::vector<port::Remark> explain(const port::Workload& workload, const runtime::CompileOptions& options,
                                  const runtime::Parameters& parameters = {});

/// Each source line that has remarks, and those under it.
std::string printRemarks(std::span<const port::Remark> remarks);

}  // namespace rewarp::cli
