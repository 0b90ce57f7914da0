#pragma once

#include <fmt/core.h>

#include <string>

#include "support/diagnostic.h"

namespace rewarp::port {

inline std::string summarize(const std::vector<Diagnostic>& diagnostics) {
  std::string text;
  for (const Diagnostic& found : diagnostics) {
    text += fmt::format("{}: {} [{}] {}\n", found.location.line, found.message, found.code, found.suggestedFix);
  }
  return text;
}

/// What `action` throws, a line for each diagnostic: "LINE: MESSAGE [CODE] FIX".
std::string errorOf(const auto& action) {
  try {
    action();
  } catch (const Error& error) {
    return summarize(error.diagnostics());
  }
  return "no error";
}

}  // namespace rewarp::port
