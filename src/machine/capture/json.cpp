#include "machine/capture/json.h"

#include <fmt/chrono.h>
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "machine/derive.h"

namespace rewarp::machine {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kSchemaVersion = 1;
constexpr int kDeepest = 16;
constexpr std::string_view kOtherKeys[] = {"kind", "device_name", "vendor", "architecture", "origins"};

class Reader {
 public:
  explicit Reader(const std::string& name) : name_(name) {}

  Capture read(std::string_view text) const {
    const Json document = parse(text);
    if (const Json& version = member(document, "schema_version"); !version.is_null() && version != kSchemaVersion)
      fail(fmt::format("`schema_version` is {}, and this rewarp reads {}", version.dump(), kSchemaVersion));
    const Json& object = document.contains("shape") ? document["shape"] : document;
    if (!object.is_object()) fail("`shape` is not an object");

    MachineShape shape{.kind = readKind(object),
                       .deviceName = readText(object, "device_name"),
                       .vendor = readText(object.contains("vendor") ? object : document, "vendor"),
                       .architecture = readText(object, "architecture"),
                       .tool = readText(document, "measurement_tool")};
    if (shape.deviceName.empty()) fail("the shape has no `device_name`", "missing_field");
    if (shape.vendor.empty()) shape.vendor = vendorIn(shape.deviceName);
    if (shape.tool.empty()) shape.tool = "unknown";
    if (!shape.architecture.empty() && !isPlainWord(shape.architecture))
      fail(fmt::format("`architecture` is '{}', not a name such as sm_80", shape.architecture));
    for (const Field& field : fieldsOf(shape.kind)) shape.*field.member = readQuantity(object, field);
    return {{{shape.deviceName, shape}}, unknownKeys(object, shape.kind)};
  }

 private:
  [[noreturn]] void fail(const std::string& message, const char* code = "bad_capture") const {
    throw Error(Failure::BadInput, Diagnostic{.code = code,
                                              .message = fmt::format("{}: {}", name_, message),
                                              .suggestedFix = "`rewarp shape contribute -o FILE` writes a whole one"});
  }

  Json parse(std::string_view text) const {
    std::vector<std::set<std::string>> keys;
    const auto watch = [&](int depth, Json::parse_event_t event, const Json& value) {
      if (depth > kDeepest) fail("it is nested too deeply for a shape");
      if (event == Json::parse_event_t::object_start) keys.emplace_back();
      if (event == Json::parse_event_t::object_end) keys.pop_back();
      if (event == Json::parse_event_t::key && !keys.back().insert(value.get<std::string>()).second)
        fail(fmt::format("it has {} twice", value.dump()));
      return true;
    };
    try {
      return Json::parse(text, watch, true, true);
    } catch (const Json::exception& error) {
      const std::string_view message = error.what();
      fail(fmt::format("it is not JSON:{}", message.substr(message.find(']') + 1)));
    }
  }

  static const Json& member(const Json& object, std::string_view key) {
    static const Json null;
    const auto found = object.find(std::string(key));
    return found == object.end() ? null : *found;
  }

  std::string readText(const Json& object, std::string_view key) const {
    const Json& value = member(object, key);
    if (value.is_null()) return {};
    if (!value.is_string()) fail(fmt::format("`{}` is {}, not text", key, value.dump()));
    std::string text = value.get<std::string>();
    if (std::ranges::any_of(text, [](unsigned char letter) { return letter < ' '; }))
      fail(fmt::format("`{}` has a control character", key));
    return text;
  }

  Kind readKind(const Json& object) const {
    const std::string name = readText(object, "kind");
    for (const Kind kind : {Kind::Gpu, Kind::Cpu, Kind::Npu}) {
      if (name.empty() || name == nameOf(kind)) return kind;
    }
    fail(fmt::format("`kind` is '{}', not gpu, cpu or npu", name));
  }

  Quantity readQuantity(const Json& object, const Field& field) const {
    const Json& value = member(object, field.name);
    if (value.is_null()) {
      if (field.member == &MachineShape::schedulersPerSm) return assumed(kUsualSchedulers);
      if (field.isRequired) fail(fmt::format("the shape has no `{}`", field.name), "missing_field");
      return {};
    }
    if (!value.is_number_unsigned() || value == 0 || value.get<uint64_t>() > kLargestQuantity)
      fail(fmt::format("`{}` is {}, not a whole number from 1 to 2^40", field.name, value.dump()));
    const std::string name = readText(member(object, "origins"), field.name);
    // A user who fills in a field that was absent need not change its origin too.
    const bool isUnstated = name.empty() || name == nameOf(Origin::Absent);
    for (const Origin origin : {Origin::Reported, Origin::Measured, Origin::Assumed}) {
      if (isUnstated || name == nameOf(origin)) return {value.get<uint64_t>(), origin};
    }
    fail(fmt::format("the origin of `{}` is '{}', not measured, reported or assumed", field.name, name));
  }

  std::vector<Diagnostic> unknownKeys(const Json& object, Kind kind) const {
    std::vector<Diagnostic> warnings;
    for (const auto& item : object.items()) {
      const std::string_view key = item.key();
      if (std::ranges::count(kOtherKeys, key) != 0 || std::ranges::count(fieldsOf(kind), key, &Field::name) != 0)
        continue;
      warnings.push_back({.severity = Severity::Warning,
                          .code = "unknown_key",
                          .message = fmt::format("{}: the shape of a {} has no field `{}`", name_, nameOf(kind), key)});
    }
    return warnings;
  }

  const std::string& name_;
};

}  // namespace

bool isPlainWord(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char letter) {
    return std::isalnum(letter) || letter == '_' || letter == '.' || letter == '-';
  });
}

Json toJson(const MachineShape& shape) {
  Json object{{"kind", nameOf(shape.kind)},
              {"device_name", shape.deviceName},
              {"vendor", shape.vendor},
              {"architecture", shape.architecture.empty() ? Json() : Json(shape.architecture)}};
  Json origins;
  for (const Field& field : fieldsOf(shape.kind)) {
    const Quantity& quantity = shape.*field.member;
    object[std::string(field.name)] = quantity ? Json(quantity.value) : Json();
    origins[std::string(field.name)] = nameOf(quantity.origin);
  }
  object["origins"] = origins;
  return object;
}

Json contributionOf(const MachineShape& shape) {
  return {{"schema_version", kSchemaVersion},
          {"contributed_at_utc", fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(std::time(nullptr)))},
          {"vendor", shape.vendor},
          {"measurement_tool", shape.tool},
          {"shape", toJson(shape)}};
}

Capture parseShapeJson(std::string_view text, const std::string& name) { return Reader(name).read(text); }

}  // namespace rewarp::machine
