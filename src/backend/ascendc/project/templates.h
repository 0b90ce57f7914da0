#pragma once

#include <map>
#include <string>
#include <string_view>

namespace rewarp::ascendc {

/// templates/NAME.in with each @KEY@ replaced. The values are not searched for further keys.
std::string fillTemplate(std::string_view name, const std::map<std::string_view, std::string>& values = {});

/// Each line of `text` after `prefix`.
std::string prefixLines(std::string_view prefix, std::string_view text);

}  // namespace rewarp::ascendc
