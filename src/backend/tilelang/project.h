#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "backend/ascendc/project/case.h"
#include "backend/ascendc/project/operator.h"

namespace rewarp::tilelang {

/// Writes what `portToAll` gave, the cases, the scripts and a README, and has TileLang lower the program for the 950.
/// `ranOn` is what has run the CPU's. Returns a line for each Ascend program, on how far it has come.
std::vector<std::string> writeProject(const ascendc::Operator& op, std::span<const ascendc::Case> cases,
                                      const std::string& ranOn, const std::filesystem::path& folder);

}  // namespace rewarp::tilelang
