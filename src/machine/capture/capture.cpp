#include "machine/capture/capture.h"

#include <fmt/core.h>
#include <iconv.h>

#include "machine/capture/json.h"
#include "machine/capture/listing.h"
#include "support/child.h"
#include "support/limits.h"
#include "support/programs.h"

namespace rewarp::machine {
namespace {

constexpr const char* kOtherSources = "give a saved capture as FILE, or ask a driver or the CPU with --backend";

[[noreturn]] void fail(Failure failure, const char* code, std::string message, std::string fix) {
  throw Error(failure, Diagnostic{.code = code, .message = std::move(message), .suggestedFix = std::move(fix)});
}

/// PowerShell's `>` writes UTF-16. Text that does not convert stays as it is.
std::string inUtf8(std::string text) {
  if (!text.starts_with("\xff\xfe") && !text.starts_with("\xfe\xff"))
    return text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text;
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<intptr_t>(converter) == -1) return text;
  std::string result(2 * text.size(), '\0');
  char* from = text.data();
  char* to = result.data();
  size_t unread = text.size();
  size_t room = result.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  return unread == 0 ? result.substr(0, result.size() - room) : text;
}

Capture parse(const Listing& listing, Tool tool) {
  return {tool == Tool::Rocminfo ? parseRocminfo(listing) : parseNvaccelinfo(listing)};
}

}  // namespace

const char* nameOf(Tool tool) { return tool == Tool::Rocminfo ? "rocminfo" : "nvaccelinfo"; }

Capture readCapture(const std::filesystem::path& path, std::optional<Tool> tool) {
  const std::string name = path.string();
  const std::string text = inUtf8(readFileUpTo(path, kMaxTextBytes));
  if (text.find('\0') != std::string::npos) {
    fail(Failure::BadInput, "bad_capture",
         fmt::format("'{}' is not text in UTF-8, or in UTF-16 with a byte order mark", name), "save it as UTF-8");
  }
  const size_t start = text.find_first_not_of(" \t\r\n");
  if (start != std::string::npos && text[start] == '{') return parseShapeJson(text, name);

  const Listing listing(text, name);
  const bool isNvidia = looksLikeNvaccelinfo(listing);
  const bool isRocm = looksLikeRocminfo(listing);
  if (!isNvidia && !isRocm) {
    fail(Failure::BadInput, "bad_capture",
         fmt::format(
             "'{}' is {}", name,
             start == std::string::npos ? "empty" : "not the output of nvaccelinfo or rocminfo, nor a shape's JSON"),
         "make one with `nvaccelinfo > FILE`, `rocminfo > FILE` or `rewarp shape contribute -o FILE`");
  }
  const Tool found = isRocm && (!isNvidia || tool == Tool::Rocminfo) ? Tool::Rocminfo : Tool::Nvaccelinfo;
  if (tool && found != tool) {
    fail(Failure::BadInput, "wrong_tool",
         fmt::format("'{}' is the output of {}, not of {}", name, nameOf(found), nameOf(*tool)),
         isRocm ? "add --rocm" : "leave out --rocm");
  }
  return parse(listing, found);
}

bool isInstalled(Tool tool) { return findOnPath(nameOf(tool)).has_value(); }

Capture runTool(Tool tool, std::chrono::duration<double> timeout) {
  const std::string name = nameOf(tool);
  if (!isInstalled(tool)) fail(Failure::Unsupported, "missing_tool", name + " is not on the PATH", kOtherSources);
  const std::optional<ProcessResult> result = Child({name}).waitFor(timeout);
  if (!result) {
    fail(Failure::Unsupported, "tool_failed", fmt::format("{} did not end within {} s", name, timeout.count()),
         "look into its driver, or allow it longer with --timeout");
  }
  const Listing listing(result->output + "\n" + result->errors, name, true);
  if (!result->succeeded() && !saysNoGpu(listing)) {
    const std::string said = listing.lines.empty() ? "" : ": " + listing.lines.back().text;
    fail(Failure::Unsupported, "tool_failed", fmt::format("{} {}{}", name, result->ending(), said), kOtherSources);
  }
  return parse(listing, tool);
}

}  // namespace rewarp::machine
