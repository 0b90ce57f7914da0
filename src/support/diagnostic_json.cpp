#include "support/diagnostic_json.h"

#include <nlohmann/json.hpp>

#include "support/diagnostic_text.h"

namespace rewarp {
namespace {

using Json = nlohmann::ordered_json;

constexpr Severity kSeverities[] = {Severity::Error, Severity::Warning, Severity::Note};

template <typename T>
Json orNull(const T& value) {
  return value == T{} ? Json() : Json(value);
}

template <typename T>
T orEmpty(const Json& value) {
  return value.is_null() ? T{} : value.get<T>();
}

void addPlace(Json& object, const SourceLocation& location, const std::string& label) {
  object["file"] = orNull(location.file);
  object["line"] = orNull(location.line);
  object["column"] = orNull(location.column);
  object["label"] = orNull(label);
}

RelatedLocation readPlace(const Json& object) {
  return {{orEmpty<std::string>(object.at("file")), orEmpty<uint32_t>(object.at("line")),
           orEmpty<uint32_t>(object.at("column"))},
          orEmpty<std::string>(object.at("label"))};
}

Json toJson(const Diagnostic& diagnostic) {
  Json object;
  object["severity"] = nameOf(diagnostic.severity);
  object["code"] = diagnostic.code;
  object["message"] = diagnostic.message;
  addPlace(object, diagnostic.location, diagnostic.label);
  object["suggested_fix"] = orNull(diagnostic.suggestedFix);
  Json& related = object["related"] = Json::array();
  for (const RelatedLocation& place : diagnostic.related) addPlace(related.emplace_back(), place.location, place.label);
  return object;
}

Diagnostic fromJson(const Json& object) {
  const RelatedLocation place = readPlace(object);
  Diagnostic diagnostic{.code = object.at("code"),
                        .message = object.at("message"),
                        .location = place.location,
                        .label = place.label,
                        .suggestedFix = orEmpty<std::string>(object.at("suggested_fix"))};
  for (const Severity severity : kSeverities) {
    if (object.at("severity").get<std::string>() == nameOf(severity)) diagnostic.severity = severity;
  }
  for (const Json& related : object.at("related")) diagnostic.related.push_back(readPlace(related));
  return diagnostic;
}

}  // namespace

Json diagnosticsToJson(std::span<const Diagnostic> diagnostics) {
  Json list = Json::array();
  for (const Severity severity : kSeverities) {
    for (const Diagnostic& diagnostic : diagnostics) {
      if (diagnostic.severity == severity) list.push_back(toJson(diagnostic));
    }
  }
  return list;
}

std::string dumpJson(const Json& value) { return value.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

std::string printDiagnosticsJson(std::span<const Diagnostic> diagnostics) {
  return dumpJson({{"diagnostics", diagnosticsToJson(diagnostics)}});
}

std::optional<std::vector<Diagnostic>> parseDiagnosticsJson(std::string_view text) {
  try {
    const Json document = Json::parse(text);
    std::vector<Diagnostic> diagnostics;
    for (const Json& object : document.at("diagnostics")) diagnostics.push_back(fromJson(object));
    return diagnostics;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace rewarp
