#include "machine/capture/listing.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "machine/capture/json.h"
#include "machine/derive.h"

namespace rewarp::machine {
namespace {

using Line = Listing::Line;
using Lines = std::span<const Line>;

constexpr std::string_view kDigits = "0123456789";
constexpr std::string_view kNoAccelerators = "No accelerators found";

/// Text that is pasted from a page has no-break spaces.
std::string tidied(std::string_view text) {
  std::string result;
  for (size_t i = 0; i < text.size(); ++i) {
    const std::string_view rest = text.substr(i);
    if (rest.starts_with("\x1b[") || rest.starts_with("\x1b(")) {
      for (i += 2; i < text.size() && text[i] < '@';) ++i;
    } else if (const bool isWide = rest.starts_with("\xc2\xa0"); isWide || static_cast<unsigned char>(text[i]) <= ' ') {
      if (!result.empty() && result.back() != ' ') result += ' ';
      i += isWide ? 1 : 0;
    } else {
      result += text[i];
    }
  }
  if (result.ends_with(' ')) result.pop_back();
  return result;
}

bool startsAgent(const Line& line) {
  return line.text.starts_with("Agent ") && line.text.find_first_not_of(kDigits, 6) == std::string::npos;
}

/// One from each line that `starts` up to the next.
template <typename Starts>
std::vector<Lines> sectionsOf(Lines lines, const Starts& starts) {
  std::vector<Lines> sections;
  for (auto first = std::ranges::find_if(lines, starts); first != lines.end();) {
    const auto next = std::find_if(first + 1, lines.end(), starts);
    sections.emplace_back(first, next);
    first = next;
  }
  return sections;
}

/// The lines of one device.
class Section {
 public:
  Section(const Listing& listing, Lines lines, std::string title)
      : listing_(listing), lines_(lines), title_(std::move(title)) {}

  const Line* find(std::string_view key) const {
    const auto found = std::ranges::find(lines_, key, &Line::key);
    return found == lines_.end() || found->value.empty() ? nullptr : &*found;
  }

  [[noreturn]] void lack(std::string_view what) const {
    listing_.fail("missing_field", fmt::format("{} has no {}", title_, what), lines_.front().number,
                  "save the tool's whole output again");
  }

  const Line& require(std::string_view key) const {
    const Line* line = find(key);
    if (line == nullptr) lack(fmt::format("`{}`", key));
    return *line;
  }

  /// Such as "32", "6291456 bytes" or "64(0x40) KB". One that is 0 is absent.
  Quantity read(const Line& line, bool mayBeZero = false) const {
    uint64_t value = 0;
    const char* end = line.value.data() + line.value.size();
    const auto [next, error] = std::from_chars(line.value.data(), end, value);
    std::string_view unit(next, end);
    if (unit.starts_with("(0x") && unit.find(')') != std::string_view::npos) unit.remove_prefix(unit.find(')') + 1);
    if (unit.starts_with(' ')) unit.remove_prefix(1);
    const bool hasUnit = unit.empty() || unit == "bytes" || unit == "B" || unit == "KB";
    const uint64_t scale = unit == "KB" ? 1024 : 1;
    if (error != std::errc() || !hasUnit || value > kLargestQuantity / scale || (value == 0 && !mayBeZero)) {
      listing_.fail("bad_capture",
                    fmt::format("`{}` of {} is '{}', not a whole number from 1 to 2^40", line.key, title_, line.value),
                    line.number, "save the tool's output again, unchanged");
    }
    return reported(value * scale);
  }

  Quantity required(std::string_view key) const { return read(single(require(key))); }
  Quantity optional(std::string_view key) const {
    const Line* line = find(key);
    return line != nullptr ? read(single(*line), true) : Quantity{};
  }

  /// The size of rocminfo's pool of that name, in KB.
  Quantity groupPool() const {
    for (const Lines pool : sectionsOf(lines_, [](const Line& line) { return line.key == "Segment"; })) {
      if (!pool.front().value.starts_with("GROUP")) continue;
      const Line* size = Section(listing_, pool, title_).find("Size");
      if (size == nullptr || !size->value.ends_with("KB")) lack("`Size` in KB for its GROUP pool");
      return read(*size);
    }
    lack("GROUP pool, whose size is its shared memory");
  }

 private:
  /// Two values mean that the line between two devices is lost.
  Line single(const Line& first) const {
    for (const Line& line : lines_) {
      if (line.key != first.key || line.value == first.value) continue;
      listing_.fail("bad_capture", fmt::format("{} has two values of `{}`", title_, line.key), line.number,
                    "save the tool's whole output again");
    }
    return first;
  }

  const Listing& listing_;
  const Lines lines_;
  const std::string title_;
};

/// "8.6" is sm_86.
std::string architectureOf(const Line* revision) {
  if (revision == nullptr) return {};
  const std::string& text = revision->value;
  const size_t point = text.find_first_not_of(kDigits);
  const bool isVersion = point != 0 && point != std::string::npos && point + 2 == text.size() && text[point] == '.' &&
                         kDigits.find(text.back()) != std::string_view::npos;
  return isVersion ? "sm_" + text.substr(0, point) + text.back() : "";
}

}  // namespace

Listing::Listing(std::string_view text, std::string name, bool isLive) : name(std::move(name)), isLive(isLive) {
  for (uint32_t number = 1; !text.empty(); ++number) {
    const size_t end = std::min(text.find_first_of("\r\n"), text.size());
    const std::string line = tidied(text.substr(0, end));
    text.remove_prefix(end);
    text.remove_prefix(std::min<size_t>(text.size(), text.starts_with("\r\n") ? 2 : 1));
    if (line.empty()) continue;
    const size_t colon = line.find(':');
    lines.push_back({number, line, tidied(line.substr(0, colon)),
                     colon == std::string::npos ? "" : tidied(line.substr(colon + 1))});
  }
}

bool Listing::hasKey(std::string_view key) const { return std::ranges::count(lines, key, &Line::key) != 0; }

void Listing::fail(const char* code, const std::string& message, uint32_t line, std::string fix) const {
  const bool hasPlace = !isLive && line != 0;
  throw Error(isLive ? Failure::Unsupported : Failure::BadInput,
              Diagnostic{.code = code,
                         .message = hasPlace ? message : fmt::format("{}: {}", name, message),
                         .location = hasPlace ? SourceLocation{name, line} : SourceLocation{},
                         .suggestedFix = std::move(fix)});
}

bool looksLikeNvaccelinfo(const Listing& listing) {
  return listing.hasKey("Device Number") || listing.hasKey("Number of Multiprocessors") ||
         listing.hasKey("NVRM version") ||
         std::ranges::any_of(listing.lines, [](const Line& line) { return line.text.starts_with(kNoAccelerators); });
}

bool looksLikeRocminfo(const Listing& listing) {
  return listing.hasKey("HSA Agents") || listing.hasKey("HSA System Attributes") ||
         std::ranges::any_of(
             listing.lines, [](const Line& line) { return startsAgent(line) || line.text.starts_with("ROCk module"); });
}

bool saysNoGpu(const Listing& listing) {
  return std::ranges::any_of(listing.lines, [](const Line& line) {
    return line.text.starts_with(kNoAccelerators) || line.text.starts_with("ROCk module is NOT loaded");
  });
}

std::vector<Capture::Device> parseNvaccelinfo(const Listing& listing) {
  const std::string_view first = listing.hasKey("Device Number") ? "Device Number" : "Device Name";
  std::vector<Capture::Device> devices;
  for (const Lines lines : sectionsOf(listing.lines, [&](const Line& line) { return line.key == first; })) {
    const Section device(listing, lines, fmt::format("device {}", devices.size()));
    const MachineShape shape{.deviceName = device.require("Device Name").value,
                             .vendor = "nvidia",
                             .architecture = architectureOf(device.find("Device Revision Number")),
                             .tool = nameOf(Tool::Nvaccelinfo),
                             .sms = device.required("Number of Multiprocessors"),
                             .warpSize = device.required("Warp Size"),
                             .maxThreadsPerSm = device.required("Max Threads Per SMP"),
                             .maxThreadsPerBlock = device.required("Maximum Threads per Block"),
                             .sharedBytesPerBlock = device.required("Total Shared Memory per Block"),
                             .registersPerBlock = device.optional("Registers per Block"),
                             .schedulersPerSm = assumed(kUsualSchedulers),
                             .l2Bytes = device.optional("L2 Cache Size")};
    devices.push_back({shape.deviceName, shape});
  }
  if (!devices.empty()) return devices;
  if (listing.hasKey("Number of Multiprocessors")) Section(listing, listing.lines, "device 0").lack("`Device Name`");
  listing.fail("no_gpu", saysNoGpu(listing) ? fmt::format("there is no GPU ({})", kNoAccelerators) : "it lists no GPU",
               0, "run nvaccelinfo where an NVIDIA GPU is visible, or measure the CPU with --backend cpu");
}

std::vector<Capture::Device> parseRocminfo(const Listing& listing) {
  std::vector<Capture::Device> devices;
  const std::vector<Lines> agents = sectionsOf(listing.lines, startsAgent);
  for (const Lines lines : agents) {
    // An instruction set has a name and a workgroup size of its own.
    const Section agent(listing, Lines(lines.begin(), std::ranges::find(lines, "ISA Info", &Line::key)),
                        lines.front().text);
    if (agent.require("Device Type").value != "GPU") continue;
    const std::string& name = agent.require("Name").value;
    const MachineShape shape{.deviceName = name,
                             .vendor = "amd",
                             .architecture = isPlainWord(name) ? name : "",
                             .tool = nameOf(Tool::Rocminfo),
                             .sms = agent.required("Compute Unit"),
                             .warpSize = agent.required("Wavefront Size"),
                             .maxThreadsPerSm = agent.required("Max Work-item Per CU"),
                             .maxThreadsPerBlock = agent.required("Workgroup Max Size"),
                             .sharedBytesPerBlock = agent.groupPool(),
                             .schedulersPerSm = agent.required("SIMDs per CU"),
                             .l2Bytes = agent.optional("L2")};
    const Line* sold = agent.find("Marketing Name");
    devices.push_back({sold != nullptr ? fmt::format("{} ({})", name, sold->value) : name, shape});
  }
  if (!devices.empty()) return devices;
  listing.fail("no_gpu",
               saysNoGpu(listing) ? "there is no GPU (the ROCk module is not loaded)"
               : agents.empty()   ? "it lists no agent, and so no GPU"
                                  : "none of its agents is a GPU",
               0, "run rocminfo where an AMD GPU is visible, or measure the CPU with --backend cpu");
}

}  // namespace rewarp::machine
