#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>

#include "port/session/session.h"

/// The reports as JSON, with the field names of Geyi's files.
namespace rewarp::port {

struct EquivReport;
struct HarnessReport;

using Json = nlohmann::ordered_json;

/// `body` between `schema_version` and `diagnostics`: the form of everything that rewarp writes as JSON.
std::string printDocument(const Json& body, std::span<const Diagnostic> diagnostics = {});

Json toJson(const Contract& contract);
Json toJson(const Confidence& confidence);
Json toJson(const Plan& plan);
Json toJson(const HarnessReport& report);
Json toJson(const EquivReport& report);
/// What a behaviour says it has seen in the source.
Json evidenceToJson(const Behavior& behavior);

Json profilerPolicyToJson(const ProfileReport& report);
Json hintsToJson(std::span<const Hint> hints);
/// The SHA-256 of each document that a hint names.
Json hintDigestsToJson(std::span<const Hint> hints);

/// `llm_used`, `llm_calls` and `planner`.
Json planningToJson(const Record& record);

/// The record must have a plan and that report.
Json verificationToJson(const Record& record);
Json performanceToJson(const Record& record);
Json profileToJson(const Record& record);
/// It must have the verification of the derived parameters too.
Json tuningToJson(const Record& record);

}  // namespace rewarp::port
