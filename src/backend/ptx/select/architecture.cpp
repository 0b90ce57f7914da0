#include "backend/ptx/select/architecture.h"

#include <fmt/core.h>

#include "support/diagnostic.h"

namespace rewarp::nvptx {

std::span<const Architecture> architectures() {
  static constexpr Architecture kAll[] = {{"sm_60", 60, 63, 48 << 10}, {"sm_70", 70, 63, 96 << 10},
                                          {"sm_75", 75, 65, 64 << 10}, {"sm_80", 80, 70, 163 << 10},
                                          {"sm_86", 86, 71, 99 << 10}, {"sm_89", 89, 78, 99 << 10},
                                          {"sm_90", 90, 78, 227 << 10}};
  return kAll;
}

const Architecture& findArchitecture(std::string_view name) {
  std::string choices;
  for (const Architecture& known : architectures()) {
    if (known.name == name) return known;
    choices += fmt::format("{}{}", choices.empty() ? "" : ", ", known.name);
  }
  throw Error(Failure::BadInput, Diagnostic{.code = "unknown_processor",
                                            .message = fmt::format("there is no PTX architecture `{}`", name),
                                            .suggestedFix = "choose one of: " + choices});
}

}  // namespace rewarp::nvptx
