#include "backend/device/log.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "api/problems.h"
#include "backend/device/failures.h"
#include "ir/trap.h"
#include "rewarp/backend.h"
#include "runtime/format.h"

namespace rewarp::device {
namespace {

using Bytes = std::span<const std::byte>;

/// Where formatPrintf is told that a record's arguments are. No device has memory there.
constexpr uint64_t kArgumentsAddress = uint64_t{0x7ffe} << 48;

template <typename T>
T fieldOf(Bytes bytes, size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

bool copyFrom(Bytes source, uint64_t offset, std::span<std::byte> bytes) {
  if (offset > source.size() || bytes.size() > source.size() - offset) return false;
  std::ranges::copy(source.subspan(offset, bytes.size()), bytes.begin());
  return true;
}

class Replay {
 public:
  Replay(const Log& log, const LogReader& read, const ir::Program& program, const Launch& launch)
      : log_(log), program_(program), launch_(launch), header_(log.headerSize()) {
    read(0, header_);
    records_.resize(log.prints ? std::min(fieldOf<uint32_t>(header_, Log::kUsedAt), Log::kCapacity) : 0);
    if (!records_.empty()) read(log.headerSize(), records_);
  }

  void print() const {
    bool lostText = false;
    for (Bytes rest = records_; rest.size() >= Log::kRecordHead && fieldOf<uint32_t>(rest, 0) != 0;) {
      const size_t size = Log::kRecordHead + siteOf(fieldOf<uint32_t>(rest, 0)).argumentBytes;
      if (size > rest.size()) break;
      const Bytes arguments = rest.first(size).subspan(Log::kRecordHead);
      const std::string text = runtime::formatPrintf(
          fieldOf<uint64_t>(rest, 8), kArgumentsAddress, [&](uint64_t address, std::span<std::byte> bytes) {
            const bool found = copyFrom(arguments, address - kArgumentsAddress, bytes) || readMemory(address, bytes);
            lostText |= !found;
            return found;
          });
      launch_.print ? launch_.print(text) : static_cast<void>(std::fwrite(text.data(), 1, text.size(), stdout));
      rest = rest.subspan(size);
    }
    if (!launch_.warn) return;
    if (lostText) {
      launch_.warn(
          {Problem::Kind::Warning, "output_truncated",
           fmt::format("`{}` printed text that is lost, as it is in no literal, argument or `__device__` variable",
                       name()),
           "print a local or shared array with `%c`, or use the cpu back end"});
    }
    if (fieldOf<uint32_t>(header_, Log::kUsedAt) <= Log::kCapacity) return;
    launch_.warn(
        {Problem::Kind::Warning, "output_truncated",
         fmt::format("`{}` printed more than the device's buffer of 1 MiB holds, and the rest is lost", name()),
         "print less in one launch, or use the cpu back end"});
  }

  void fail() const {
    const auto number = fieldOf<uint32_t>(header_, Log::kFailureAt);
    if (number == 0) return;
    const Log::Site& site = siteOf(number);
    const std::string text =
        runtime::readString(fieldOf<uint64_t>(header_, Log::kTextAt),
                            [&](uint64_t address, std::span<std::byte> bytes) { return readMemory(address, bytes); });
    auto [failure, diagnostic] = site.failure.value_or(std::pair(
        Failure::KernelFault, Diagnostic{.code = "assertion_failed",
                                         .message = text.empty() ? fmt::format("a thread of `{}` trapped", name())
                                                                 : fmt::format("assertion `{}` failed", text),
                                         .suggestedFix = "the reference back end names the thread"}));
    if (!site.failure && text == ir::kStackOverflow) {
      diagnostic.message = text;
      diagnostic.suggestedFix = ir::kStackOverflowFix;
    }
    diagnostic.location = program_.resolve(site.location);
    throw Error(failure, std::move(diagnostic));
  }

 private:
  const std::string& name() const { return program_.kernels[0].name; }

  const Log::Site& siteOf(uint32_t number) const {
    if (number > log_.sites.size()) deviceLost("a launch", "the kernel wrote outside its arrays");
    return log_.sites[number - 1];
  }

  bool readMemory(uint64_t address, std::span<std::byte> bytes) const {
    const auto noted = [&](size_t index) { return fieldOf<uint64_t>(header_, Log::kAddressesAt + 8 * index); };
    for (size_t i = 0; i < log_.globals; ++i) {
      const ir::Global& global = program_.globals[i];
      if (global.space != ir::Global::Space::Literal || noted(i) == 0 || address - noted(i) >= global.size) continue;
      if (!copyFrom(std::as_bytes(std::span(global.initializer)), address - noted(i), bytes))
        std::ranges::fill(bytes, std::byte{});
      return true;
    }
    const auto readFrom = [&](const Binding& binding, uint64_t start) {
      if (binding.memory == nullptr)
        return copyFrom({binding.host, binding.size}, address - reinterpret_cast<uintptr_t>(binding.host), bytes);
      if (binding.memory->address() != 0) start = binding.memory->address() + binding.offset;
      const uint64_t offset = address - start;
      if (start == 0 || offset >= binding.size || bytes.size() > binding.size - offset) return false;
      api::take(binding.memory->download(binding.offset + offset, bytes));
      return true;
    };
    for (size_t i = 0; i < launch_.arguments.size(); ++i) {
      if (readFrom(launch_.arguments[i], i < log_.parameters ? noted(log_.globals + i) : 0)) return true;
    }
    for (size_t i = 0; i < launch_.globals.size(); ++i) {
      if (readFrom(launch_.globals[i], noted(i))) return true;
    }
    return false;
  }

  const Log& log_;
  const ir::Program& program_;
  const Launch& launch_;
  std::vector<std::byte> header_;
  std::vector<std::byte> records_;
};

}  // namespace

void replayLog(const Log& log, const LogReader& read, const ir::Program& program, const Launch& launch) {
  const Replay replay(log, read, program, launch);
  replay.print();
  replay.fail();
}

}  // namespace rewarp::device
