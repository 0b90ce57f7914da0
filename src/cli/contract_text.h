#pragma once

#include <string>

#include "port/contract/contract.h"

namespace rewarp::cli {

/// The report of `rewarp info`: a title, and a row for each fact.
std::string describe(const port::Contract& contract);

}  // namespace rewarp::cli
