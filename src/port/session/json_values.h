#pragma once

#include <nlohmann/json.hpp>
#include <optional>

#include "port/session/json.h"

namespace rewarp::port {

/// An array of `convert(item)`.
template <typename Range, typename Convert>
Json arrayOf(const Range& items, const Convert& convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

template <typename T>
Json orNull(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

inline Json orNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

inline Json spanOf(const SourceLocation& location) {
  if (location.line == 0) return {};
  return {{"file", location.file}, {"start_line", location.line}, {"start_col", location.column}};
}

Json intentsToJson(const Contract& contract);
Json toJson(const runtime::Substitution& substitution);
Json toJson(const Assumption& assumption);
Json toJson(const Unknown& unknown);

}  // namespace rewarp::port
