#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>

namespace rewarp {

/// A row of the table that CMake's rewarp_embed_templates writes.
struct Template {
  std::string_view name;
  std::string_view text;
};

/// The template of that name with each @KEY@ replaced. The values are not searched for further keys.
std::string fillTemplate(std::span<const Template> templates, std::string_view name,
                         const std::map<std::string_view, std::string>& values);

}  // namespace rewarp
