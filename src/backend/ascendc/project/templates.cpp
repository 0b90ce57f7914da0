#include "backend/ascendc/project/templates.h"

#include <algorithm>

#include "support/template.h"

namespace rewarp::ascendc {
namespace {

constexpr Template kTemplates[] = {
#include "templates.inc"
};

}  // namespace

std::string fillTemplate(std::string_view name, const std::map<std::string_view, std::string>& values) {
  return rewarp::fillTemplate(kTemplates, name, values);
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
