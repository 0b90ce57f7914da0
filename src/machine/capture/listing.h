#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "machine/capture/capture.h"

namespace rewarp::machine {

/// A tool's output as lines of `key: value`, without colour codes, indentation or repeated spaces.
struct Listing {
  struct Line {
    uint32_t number = 0;
    std::string text;
    std::string key;  ///< The whole text, if it has no colon.
    std::string value;
  };

  /// `name` is the file's, or with `isLive` the tool's.
  Listing(std::string_view text, std::string name, bool isLive = false);

  bool hasKey(std::string_view key) const;
  /// A saved capture is bad input, and a live one a machine that cannot be measured.
  [[noreturn]] void fail(const char* code, const std::string& message, uint32_t line, std::string fix) const;

  std::string name;
  bool isLive;
  std::vector<Line> lines;  ///< Those that are not empty.
};

bool looksLikeNvaccelinfo(const Listing& listing);
bool looksLikeRocminfo(const Listing& listing);
/// In either tool's words.
bool saysNoGpu(const Listing& listing);

/// Each gives at least one device, or throws.
std::vector<Capture::Device> parseNvaccelinfo(const Listing& listing);
std::vector<Capture::Device> parseRocminfo(const Listing& listing);

}  // namespace rewarp::machine
