#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rewarp::port::operators {

/// The licences that the start of a file names or quotes, in that order, by their SPDX identifiers.
std::vector<std::string> licensesIn(std::string_view text);

/// Whether `licensesIn` knows this one by its text.
bool isKnownLicense(std::string_view license);

/// Whether `declared` is what `licensesIn` found, or a version of it: a notice often says only GPL or BSD.
bool isVersionOf(std::string_view declared, std::string_view found);

/// `license` may offer a choice with OR, and need several with AND.
bool isAllowed(std::string_view license, const std::vector<std::string>& allowed);

}  // namespace rewarp::port::operators
