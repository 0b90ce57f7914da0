#include "backend/ascendc/project/templates.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/diagnostic.h"

namespace rewarp::ascendc {
namespace {

struct Template {
  std::string_view name;
  std::string_view text;
};

constexpr Template kTemplates[] = {
#include "templates.inc"
};

}  // namespace

std::string fillTemplate(std::string_view name, const std::map<std::string_view, std::string>& values) {
  const Template* found = std::ranges::find(kTemplates, name, &Template::name);
  if (found == std::end(kTemplates)) internalError(fmt::format("there is no template {}", name));
  std::string_view rest = found->text;
  std::string text;
  for (size_t start = rest.find('@'); start != std::string_view::npos; start = rest.find('@')) {
    const size_t end = rest.find('@', start + 1);
    const auto value = values.find(rest.substr(start + 1, end - start - 1));
    if (value == values.end()) internalError(fmt::format("the template {} has a key with no value", name));
    text.append(rest.substr(0, start)).append(value->second);
    rest.remove_prefix(end + 1);
  }
  return text.append(rest);
}

std::string prefixLines(std::string_view prefix, std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    result.append(prefix).append(line).append("\n");
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
  return result;
}

}  // namespace rewarp::ascendc
