#include "api/problems.h"

#include <cxxabi.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "support/diagnostic_text.h"

namespace rewarp {

using Kind = Problem::Kind;

namespace {

SourceLocation toSource(const Location& location) { return {location.file, location.line, location.column}; }

std::vector<Diagnostic> toDiagnostics(std::span<const Problem> problems) {
  std::vector<Diagnostic> diagnostics;
  for (const Problem& problem : problems) diagnostics.push_back(api::toDiagnostic(problem));
  return diagnostics;
}

/// For an error whose maker has nothing more exact to say.
const char* generalFix(const Problem& problem) {
  if (problem.code == "invalid_ir") return "see the text form and the rules of a Program in docs/ir.md";
  if (problem.code == "file_error") return "check the path and its permissions";
  return problem.location.line != 0 ? "correct the source at that place" : "see its code in docs/diagnostics.md";
}

Problem foreignException(const std::string& what) {
  return {.kind = Kind::Internal,
          .code = "internal_error",
          .message = "an exception was thrown: " + what,
          .suggestedFix = "unless a callback or a back end of yours threw it, report this as a bug in rewarp"};
}

}  // namespace

std::string describe(std::span<const Problem> problems) { return renderDiagnostics(toDiagnostics(problems)); }

void abortWith(std::span<const Problem> problems) {
  std::fputs(describe(problems).c_str(), stderr);
  std::abort();
}

Location api::toLocation(SourceLocation location) { return {std::move(location.file), location.line, location.column}; }

Problem api::toProblem(const Diagnostic& diagnostic, Failure failure) {
  Problem problem{static_cast<Kind>(failure),      diagnostic.code, diagnostic.message, diagnostic.suggestedFix,
                  toLocation(diagnostic.location), diagnostic.label};
  if (diagnostic.severity == Severity::Warning) problem.kind = Kind::Warning;
  if (diagnostic.severity == Severity::Note) problem.kind = Kind::Note;
  for (const auto& [location, label] : diagnostic.related) problem.related.push_back({toLocation(location), label});
  return problem;
}

Diagnostic api::toDiagnostic(const Problem& problem) {
  Diagnostic diagnostic{.code = problem.code,
                        .message = problem.message,
                        .location = toSource(problem.location),
                        .label = problem.label,
                        .suggestedFix = problem.suggestedFix};
  if (problem.kind == Kind::Warning) diagnostic.severity = Severity::Warning;
  if (problem.kind == Kind::Note) diagnostic.severity = Severity::Note;
  for (const auto& [location, label] : problem.related) diagnostic.related.push_back({toSource(location), label});
  return diagnostic;
}

std::vector<Problem> api::caughtProblems() {
  try {
    throw;
  } catch (const Error& error) {
    std::vector<Problem> problems;
    for (const Diagnostic& diagnostic : error.diagnostics()) problems.push_back(toProblem(diagnostic, error.failure()));
    if (problems[0].suggestedFix.empty()) problems[0].suggestedFix = generalFix(problems[0]);
    return problems;
  } catch (const std::bad_alloc&) {
    return {{Kind::Unsupported, "out_of_memory", "there is not enough memory", "use smaller arrays"}};
  } catch (const std::filesystem::filesystem_error& error) {
    return {{Kind::BadInput, "file_error", error.what(), generalFix({.code = "file_error"})}};
  } catch (const std::exception& exception) {
    return {foreignException(exception.what())};
  } catch (const abi::__forced_unwind&) {
    throw;  // The thread has been cancelled.
  } catch (...) {
    return {foreignException("it is not a std::exception")};
  }
}

void api::raise(std::span<const Problem> problems) {
  if (problems.empty() || problems.front().kind > Kind::Internal) internalError("a back end failed without an error");
  throw Error(static_cast<Failure>(problems.front().kind), toDiagnostics(problems));
}

void api::refuse(Failure failure, std::string code, std::string message, std::string fix, const Location& location) {
  throw Error(failure, Diagnostic{.code = std::move(code),
                                  .message = std::move(message),
                                  .location = toSource(location),
                                  .suggestedFix = std::move(fix)});
}

}  // namespace rewarp
