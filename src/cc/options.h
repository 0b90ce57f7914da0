#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "cc/invocation.h"

namespace rewarp::cc {

enum class Takes : uint8_t {
  Nothing,
  Value,
  List,   ///< Values with commas between.
  Flags,  ///< Another tool's flags, with commas or blanks between and a shell's quotes.
};

struct Option {
  std::string_view name;       ///< After two dashes.
  std::string_view shortName;  ///< After one.
  Takes takes = Takes::Nothing;
  /// Called for each value. Null for an option that means nothing without a GPU.
  void (*apply)(Invocation&, const std::string& value) = nullptr;
  std::string_view help;
  std::string_view choices;  ///< If there are any, the values that it may have, with | between.
};

std::span<const Option> allOptions();

/// Files a flag that is meant for the host's compiler under the steps that need it.
void addHostFlag(Invocation& invocation, const std::string& flag);

/// Whether the host's compiler takes the next word as this flag's value.
bool takesNextWord(std::string_view hostFlag);

}  // namespace rewarp::cc
