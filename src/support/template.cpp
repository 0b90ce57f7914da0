#include "support/template.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/diagnostic.h"

namespace rewarp {

std::string fillTemplate(std::span<const Template> templates, std::string_view name,
                         const std::map<std::string_view, std::string>& values) {
  const auto found = std::ranges::find(templates, name, &Template::name);
  if (found == templates.end()) internalError(fmt::format("there is no template {}", name));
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

}  // namespace rewarp
