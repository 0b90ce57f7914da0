#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rewarp::port::operators {

/// The licences that the start of a file names or quotes, in that order, by their SPDX identifiers.
std::vector<std::string> licensesIn(std::string_view text);

/// Whether `licensesIn` knows this one by its text.
bool isKnownLicense(std::string_view license);

/// `license` may offer a choice with OR, and need several with AND.
bool isAllowed(std::string_view license, const std::vector<std::string>& allowed);

}  // namespace rewarp::port::operators
