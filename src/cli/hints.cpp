#include "cli/hints.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/program.h"
#include "backend/ascendc/tiling.h"
#include "backend/ptx/emit.h"
#include "cli/ascend.h"
#include "cli/explain.h"
#include "cli/ptx.h"
#include "port/operators/digest.h"
#include "support/files.h"

namespace rewarp::cli {
namespace {

using port::operators::sha256Of;
using Hints = std::vector<port::Hint>;

/// A Program that was read from text may name a file that is elsewhere.
port::Hint hintAt(const SourceLocation& location, std::string kind, std::string text, std::string analysis) {
  port::Hint hint{std::move(kind), std::move(text), location, std::move(analysis)};
  if (std::error_code ignored; std::filesystem::is_regular_file(location.file, ignored)) {
    hint.document = location.file;
    hint.sha256 = sha256Of(readFile(location.file));
  }
  return hint;
}

Hints hintsOfCpu(Launcher& launcher, const runtime::Parameters& tuned) {
  // The remarks that tell of something slow, by their words.
  constexpr std::pair<std::string_view, const char*> kKinds[] = {{"atomic: lane by lane", "serial_atomic"},
                                                                 {": lane by lane", "strided_access"},
                                                                 {": gathered, as", "gather"},
                                                                 {": scattered, as", "scatter"},
                                                                 {"left scalar", "scalar_code"}};
  const auto input = port::Workload::ofSpec(launcher.binding(), launcher.options().data);
  Hints hints;
  for (const port::Remark& remark : explain(*input, launcher.options().compile, tuned)) {
    const auto* kind = std::ranges::find_if(
        kKinds, [&](const auto& entry) { return remark.text.find(entry.first) != std::string::npos; });
    if (kind != std::end(kKinds))
      hints.push_back(hintAt(remark.location, kind->second, remark.text, "rewarp bench --explain"));
  }
  return hints;
}

Hints hintsOfPtx(const RunFlags& flags) {
  // The launcher has given this source's warnings already.
  Console quiet(true, false);
  const PtxSubject subject = readForPtx(flags.source, {.noSubstitute = flags.noSubstitute}, true, quiet);
  Hints hints;
  for (const PtxFinding& finding : nvptx::audit(api::irOf(subject.program), subject.options, subject.shape).after) {
    if (finding.isApplied) continue;
    hints.push_back(hintAt({finding.location.file, finding.location.line, finding.location.column}, finding.pattern,
                           "blocked: " + finding.detail, "rewarp audit --arch " + subject.options.arch));
  }
  return hints;
}

Hints hintsOfAscend(const ascendc::Operator& op) {
  constexpr int64_t kSlotBytes = 32;
  constexpr int64_t kRepeat = 64;
  const auto [cores, bufferBytes] = ascendc::assumedChip();
  Hints hints;
  for (const ascendc::Operator::Kernel& kernel : op.kernels) {
    const ascendc::Operator::Use& use = kernel.use;
    if (kernel.isCube || use.blocks == 0) continue;
    const auto add = [&](const char* kind, const std::string& text) {
      hints.push_back({.kind = kind,
                       .text = fmt::format("`{}` {}", kernel.name, text),
                       .analysis = fmt::format("the estimated tiling for {} vector cores", cores),
                       .document = op.name + ".asc",
                       .sha256 = sha256Of(op.source)});
    };
    add("buffer_use", fmt::format("holds {} tiles of {} elements, which take {} of the Unified Buffer's {} bytes",
                                  use.heldTiles, use.tile, use.bufferBytes, bufferBytes));
    if (use.blocks < cores) add("idle_cores", fmt::format("runs on {} of {} vector cores", use.blocks, cores));
    if (use.longest < kRepeat) {
      add("short_vectors",
          fmt::format("fills at most {} of a vector's {} lanes, as a vector never spans rows", use.longest, kRepeat));
    }
    if (kernel.takesWholeRows && use.longest > use.tile) {
      add("long_rows",
          fmt::format("has rows of {} elements, which exceed a tile and so are read again for each pass", use.longest));
    }
    if (const int64_t bytes = use.longest * kernel.elementBytes; use.rows > 1 && bytes % kSlotBytes != 0) {
      add("alignment",
          fmt::format("has rows of {} bytes, so each one's copy is padded to a multiple of {}", bytes, kSlotBytes));
    }
    if (kernel.staging > 1) add("strided_access", "reads across rows, 32 bytes of each, and gathers every column");
  }
  return hints;
}

Diagnostic noHints(const std::string& obstacle) {
  return {.severity = Severity::Note, .code = "no_hints", .message = "there are no hints, as " + obstacle};
}

}  // namespace

std::string addHints(const RunFlags& flags, Launcher& launcher, Console& console) {
  port::Record& record = launcher.record();
  if (flags.optLevel != "conservative") return {};
  if (flags.target == "scaffold") {
    console.add(noHints("--target scaffold verifies nothing"));
    return {};
  }
  if (!record.verification || !record.verification->passed) return {};
  const std::string_view backend = launcher.backend().name();
  const std::optional<runtime::Substitution>& substitution = record.verification->artifact.substitution;
  Hints& hints = record.hints.emplace();
  std::string obstacle;
  if (substitution && !substitution->replacement.empty()) {
    obstacle = fmt::format("{} runs in place of the kernel's own code", substitution->replacement);
  } else if (backend == "cpu") {
    hints = hintsOfCpu(launcher, record.verification->artifact.parameters);
  } else if (backend == "ptx") {
    hints = hintsOfPtx(flags);
  } else if (backend == "ascendc") {
    const ascendc::Operator op = portToAscend(flags, launcher).first;
    hints = hintsOfAscend(op);
    if (std::ranges::all_of(op.kernels, &ascendc::Operator::Kernel::isCube))
      obstacle = "only vector kernels are analysed";
  } else {
    obstacle = fmt::format("the {} back end has no analysis of its code", backend);
  }
  if (!obstacle.empty()) console.add(noHints(obstacle));

  std::string text = hints.empty() ? row("hints", "none") : "";
  for (const port::Hint& hint : hints) {
    const SourceLocation& at = hint.location;
    text += row("hint", (at.line == 0 ? "" : fmt::format("{}:{}: ", at.file, at.line)) + hint.text);
  }
  return text;
}

}  // namespace rewarp::cli
