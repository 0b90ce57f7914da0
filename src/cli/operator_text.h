#pragma once

#include <string>

#include "port/operators/index.h"
#include "port/operators/recall.h"

/// How `rewarp library` shows operators.
namespace rewarp::cli {

/// With commas between them.
std::string joined(const port::operators::Strings& items);

/// Rows for its path, revision and licence.
std::string describePlace(const port::operators::Index& index, const port::operators::Operator& op);

/// Its name, and rows for all that the index knows of it.
std::string describe(const port::operators::Index& index, const port::operators::Found& found);

/// Such as "Softmax(x = in, y = out)".
std::string callOf(const port::operators::Candidate& match);

}  // namespace rewarp::cli
