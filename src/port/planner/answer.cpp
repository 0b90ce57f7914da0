#include "port/planner/answer.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "intent/plan/syntax.h"
#include "intent/plan/text.h"
#include "port/contract/recognize.h"
#include "port/planner/chat/key.h"
#include "support/files.h"
#include "support/strings.h"

namespace rewarp::port::planner {
namespace {

using nlohmann::json;
using Keys = std::vector<const char*>;

constexpr size_t kMaxBytes = 1 << 16;

/// One list of a plan, whose items each become a line of the text form.
struct Section {
  const char* key;
  bool isRequired;
  Keys fields;  ///< A name, and then expressions.
  const char* form;
};

const Section kSections[] = {{"sizes", false, {"name", "dividend", "divisor"}, "size {} = ({}) / ({})\n"},
                             {"axes", true, {"name", "extent"}, "axis {} < ({})\n"},
                             {"values", false, {"name", "value"}, "{} = ({})\n"},
                             {"outputs", true, {"tensor", "index", "value"}, "{}[{}] = ({})\n"}};

[[noreturn]] void fail(const char* code, const std::string& path, std::string_view fault) {
  throw Error(Failure::BadInput, Diagnostic{.code = code, .message = fmt::format("{}: {}", path, fault)});
}

[[noreturn]] void offSchema(const std::string& path, std::string_view fault) { fail("llm_bad_reply", path, fault); }

void requireObject(const json& value, const std::string& path, const Keys& keys) {
  if (!value.is_object()) offSchema(path, "must be an object");
  for (auto it = value.begin(); it != value.end(); ++it) {
    if (std::ranges::find(keys, it.key()) == keys.end())
      offSchema(path, fmt::format("has the key `{}`, and may have only {}", it.key(), fmt::join(keys, ", ")));
  }
}

std::string textAt(const json& value, const std::string& path) {
  if (!value.is_string()) offSchema(path, "must be a string");
  return value.get<std::string>();
}

/// With no quote, no comment and no assignment, it cannot be more than the one field.
bool isExpression(std::string_view text) {
  for (size_t i = 0; i < text.size(); ++i) {
    const bool isSign = std::string_view(" ,+-*/()[]<>").find(text[i]) != std::string_view::npos;
    if (!isSign && !ir::keywords::isNameCharacter(text[i]) && (text[i] != '=' || i == 0 || text[i - 1] != '<'))
      return false;
  }
  return text.find("//") == std::string_view::npos;
}

std::string lineOf(const Section& section, const json& item, const std::string& path) {
  requireObject(item, path, section.fields);
  std::string texts[3];
  for (size_t i = 0; i < section.fields.size(); ++i) {
    const std::string place = path + "." + section.fields[i];
    const auto field = item.find(section.fields[i]);
    if (field == item.end()) offSchema(place, "is missing");
    const std::string& text = texts[i] = field->is_number_integer() ? field->dump() : textAt(*field, place);
    if (i == 0 && (text.empty() || !intent::syntax::startsName(text[0]) ||
                   !std::ranges::all_of(text, ir::keywords::isNameCharacter))) {
      offSchema(place, "must be a name");
    }
    if (!isExpression(text)) offSchema(place, "must be one expression, of names, numbers and , + - * / ( ) [ ] < > <=");
  }
  return fmt::format(fmt::runtime(section.form), texts[0], texts[1], texts[2]);
}

intent::TilePlan planOf(const json& plan, const Binding& binding) {
  requireObject(plan, "plan", {"sizes", "axes", "values", "outputs"});
  std::string text = headerOf(binding);
  std::vector<std::string> paths{"plan"};  // For each line.
  for (const Section& section : kSections) {
    const std::string path = std::string("plan.") + section.key;
    const auto items = plan.find(section.key);
    if (items == plan.end() && !section.isRequired) continue;
    if (items == plan.end() || !items->is_array()) offSchema(path, "must be a list");
    for (size_t i = 0; i < items->size(); ++i)
      text += lineOf(section, (*items)[i], paths.emplace_back(fmt::format("{}[{}]", path, i)));
  }
  if (plan.at("outputs").empty()) offSchema("plan.outputs", "must not be empty");
  try {
    return intent::parsePlan(text);
  } catch (const Error& error) {
    const size_t line = error.diagnostics().front().location.line;
    fail("invalid_plan", paths[std::clamp<size_t>(line, 1, paths.size()) - 1], error.what());
  }
}

NoPlan noPlanOf(const json& answer) {
  NoPlan none;
  if (answer.contains("annotation_request")) none.question = textAt(answer["annotation_request"], "annotation_request");
  const auto refusal = answer.find("cannot_translate");
  const bool refuses = refusal != answer.end() && *refusal != false;
  if (refuses && *refusal != true) none.risks.push_back(textAt(*refusal, "cannot_translate"));
  if (!refuses && none.question.empty())
    offSchema("the reply", "must have `plan`, `annotation_request` or `cannot_translate`");
  if (const auto risks = answer.find("risks"); risks != answer.end()) {
    if (!risks->is_array()) offSchema("risks", "must be a list");
    for (const json& risk : *risks) none.risks.push_back(textAt(risk, "each of risks"));
  }
  return none;
}

}  // namespace

std::string headerOf(const Binding& binding) {
  const auto shape = std::get<intent::Shape>(shapeOf(binding, binding.spec().values()));
  return print(intent::TilePlan{.parameters = intent::planParameters(binding.kernel(), shape)});
}

Answer readAnswer(std::string_view text, const Binding& binding) {
  if (text.size() > kMaxBytes) offSchema("the reply", fmt::format("is over {} bytes long", kMaxBytes));
  const json answer = json::parse(text, nullptr, false);
  if (answer.is_discarded()) offSchema("the reply", text.empty() ? "is empty" : "is not JSON");
  if (!answer.is_object() || !answer.contains("plan")) {
    requireObject(answer, "the reply", {"plan", "annotation_request", "cannot_translate", "risks"});
    return noPlanOf(answer);
  }
  requireObject(answer, "the reply", {"plan"});
  return planOf(answer["plan"], binding);
}

std::string writeAnswer(const Draft& draft) {
  if (!draft.failure.empty()) return json{{"cannot_translate", true}, {"risks", json::array({draft.failure})}}.dump();
  json plan{{"axes", json::array()}};
  for (const auto& [name, extent] : draft.axes) plan["axes"].push_back({{"name", name}, {"extent", extent}});
  for (const auto& [tensor, index, value] : draft.outputs)
    plan["outputs"].push_back({{"tensor", tensor}, {"index", index}, {"value", value}});
  return json{{"plan", plan}}.dump();
}

intent::TilePlan readPlanFile(const std::filesystem::path& path, const Binding& binding) {
  const std::string text = readTextFile(path);
  if (!trim(text).starts_with('{')) return intent::parsePlan(text, path.string());
  const Origin origin{.location = {path.string()}};
  const auto launch = shapeOf(binding, binding.spec().values());
  if (const auto* obstacle = std::get_if<intent::Obstacle>(&launch)) origin.fail("invalid_plan", obstacle->reason);
  Answer answer;
  try {
    answer = readAnswer(text, binding);
  } catch (const Error& error) {
    origin.fail("invalid_plan", quoteReply(error.what(), {}));
  }
  if (std::holds_alternative<NoPlan>(answer)) origin.fail("invalid_plan", "the file has no `plan`");
  return std::get<intent::TilePlan>(std::move(answer));
}

}  // namespace rewarp::port::planner
