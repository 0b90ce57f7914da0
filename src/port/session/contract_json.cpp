#include "port/session/json_values.h"
#include "support/diagnostic_json.h"

namespace rewarp::port {
namespace {

constexpr int kSchemaVersion = 1;

Json textsOf(const std::vector<Expression>& expressions) {
  return arrayOf(expressions, [](const Expression& expression) { return expression.text(); });
}

Json toJson(const TensorContract& tensor) {
  const TensorSpec& declared = tensor.declared;
  const bool unused = tensor.inferred && !tensor.inferred->read && !tensor.inferred->written;
  const char* usualLayout = declared.stride ? "strided" : "row_major";
  return {{"name", declared.name},
          {"dtype", declared.dtype ? Json(nameOf(*declared.dtype)) : Json()},
          {"shape", declared.shape ? textsOf(*declared.shape) : Json()},
          {"stride", declared.stride ? textsOf(*declared.stride) : Json()},
          {"access", nameOf(declared.access)},
          {"inferred_access", !tensor.inferred ? "unknown"
                              : unused         ? "unused"
                                               : nameOf(tensor.inferred->access())},
          {"layout", declared.layout.empty() ? usualLayout : declared.layout},
          {"alias_group", orNull(declared.aliasGroup)}};
}

Json toJson(const LaunchSpec& launch) {
  if (!launch.isComplete()) return {};
  return {{"grid", textsOf(launch.grid)},
          {"block", textsOf(launch.block)},
          {"shared_memory", launch.sharedMemory ? launch.sharedMemory->text() : "0"},
          {"stream", orNull(launch.stream)}};
}

Json toJson(const Effect& effect) {
  return {{"kind", effect.kind},
          {"target", effect.target},
          {"operation", effect.operation},
          {"deterministic", orNull(effect.deterministic)},
          {"commutative", orNull(effect.commutative)},
          {"evidence", effect.evidence}};
}

Json toJson(const Synchronization& sync) {
  return {{"kind", sync.kind},
          {"scope", sync.scope},
          {"location", spanOf(sync.location)},
          {"evidence", Json::array({sync.evidence})}};
}

Json toJson(const ControlFlow& flow) {
  return {{"kind", flow.kind},
          {"location", spanOf(flow.location)},
          {"divergent", flow.divergent},
          {"data_dependent", flow.dataDependent},
          {"evidence", Json::array({flow.evidence})}};
}

Json toJson(const MemorySpace& memory) {
  return {
      {"name", memory.name}, {"space", memory.space}, {"lifetime", memory.lifetime}, {"bytes", orNull(memory.bytes)}};
}

Json toJson(const Evidence& evidence) {
  return {{"id", evidence.id}, {"kind", evidence.kind}, {"claim", evidence.claim}, {"span", spanOf(evidence.location)}};
}

Json toJson(const Rejection& rejection) {
  return {{"feature", rejection.feature},
          {"reason", rejection.reason},
          {"hard", rejection.hard},
          {"suggestion", rejection.suggestion},
          {"location", spanOf(rejection.location)}};
}

Json toJson(const Confidence::Cap& cap) { return {{"id", cap.id}, {"cap", cap.cap}, {"reason", cap.reason}}; }

template <typename T>
Json listOf(const std::vector<T>& items) {
  return arrayOf(items, [](const T& item) { return toJson(item); });
}

}  // namespace

std::string printDocument(const Json& body, std::span<const Diagnostic> diagnostics) {
  Json document{{"schema_version", kSchemaVersion}};
  document.update(body);
  document["diagnostics"] = diagnosticsToJson(diagnostics);
  return dumpJson(document);
}

Json toJson(const Assumption& assumption) {
  return {{"id", assumption.id},
          {"text", assumption.text},
          {"required_for", assumption.requiredFor},
          {"source", assumption.source},
          {"can_validate", assumption.canValidate}};
}

Json toJson(const Unknown& unknown) {
  return {{"id", unknown.id},
          {"text", unknown.text},
          {"impact", unknown.impact},
          {"suggested_resolution", unknown.suggestedResolution}};
}

Json toJson(const Contract& contract) {
  Json tensors = Json::object();
  for (const TensorContract& tensor : contract.tensors) tensors[tensor.declared.name] = toJson(tensor);
  const Behavior& behavior = contract.behavior;
  return {{"name", contract.entry},
          {"entry", contract.entry},
          {"source_files", contract.sourceFiles},
          {"tensors", tensors},
          {"launch", toJson(contract.launch)},
          {"intents", intentsToJson(contract)},
          {"effects", listOf(behavior.effects)},
          {"sync", listOf(behavior.sync)},
          {"control_flow", listOf(behavior.controlFlow)},
          {"memory_spaces", listOf(behavior.memorySpaces)},
          {"cuda_features", behavior.features},
          {"evidence", listOf(behavior.evidence)},
          {"assumptions", listOf(contract.assumptions)},
          {"unknowns", listOf(contract.unknowns)},
          {"rejections", listOf(contract.rejections)},
          {"confidence", contract.confidence.value},
          {"confidence_band", contract.confidence.band},
          {"recommended_path", contract.confidence.recommendedPath},
          {"contract_hash", contract.hash}};
}

Json toJson(const Confidence& confidence) {
  return {{"caps", listOf(confidence.caps)},
          {"final_confidence", confidence.value},
          {"confidence_band", confidence.band},
          {"recommended_path", confidence.recommendedPath}};
}

Json toJson(const Plan& plan) {
  const auto extents = [](const Dim3& dim) { return Json::array({dim.x, dim.y, dim.z}); };
  return {{"contract_hash", plan.contractHash},
          {"strategy", plan.strategy},
          {"backend", plan.backend},
          {"template", nullptr},
          {"parameters",
           {{"grid", extents(plan.geometry.grid)},
            {"block", extents(plan.geometry.block)},
            {"shared_memory", plan.geometry.sharedBytes}}},
          {"optimization_hints", Json::array()},
          {"required_assumptions", plan.requiredAssumptions}};
}

Json evidenceToJson(const Behavior& behavior) {
  return {{"cuda_features", behavior.features}, {"evidence", listOf(behavior.evidence)}};
}

}  // namespace rewarp::port
