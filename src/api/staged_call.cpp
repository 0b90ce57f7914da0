#include "api/staged_call.h"

#include <fmt/core.h>

#include <algorithm>

#include "api/problems.h"
#include "api/resident.h"

namespace rewarp::api {
namespace {

constexpr uint64_t kDeviceAlignment = 256;

}  // namespace

StagedCall::StagedCall(const Pipeline::State& pipeline, CheckedCall call)
    : pipeline_(pipeline),
      call_(std::move(call)),
      bindings_(call_.slots.size()),
      report_{.label = call_.policy.label,
              .grid = call_.grid,
              .block = call_.block,
              .wasPersistent = call_.persistentBlocks.has_value(),
              .backend = pipeline.backend->name(),
              .routing = call_.routing} {
  std::vector<size_t> toUpload;
  for (size_t i = 0; i < call_.slots.size(); ++i) {
    Slot& slot = call_.slots[i];
    if (!slot.scalar.empty()) {
      bindings_[i] = {.host = reinterpret_cast<std::byte*>(slot.scalar.data()), .size = slot.scalar.size()};
    } else if (pipeline.capabilities.usesHostMemory) {
      if (slot.resident) slot.resident->state().useOnHost(slot.isWritten, report_.transfers);
      bindings_[i] = {.host = slot.array.data(), .size = slot.array.size()};
    } else if (slot.array.data() != nullptr) {
      slot.resident ? bindResident(i) : toUpload.push_back(i);
    }
  }
  uploadArrays(std::move(toUpload));
}

/// One that is passed twice counts once.
void StagedCall::bindResident(size_t index) {
  const Slot& slot = call_.slots[index];
  const auto isSame = [&](const Slot& other) { return slot.isSameResident(other); };
  const size_t first = std::ranges::find_if(call_.slots, isSame) - call_.slots.begin();
  if (first != index) {
    bindings_[index] = bindings_[first];
    return;
  }
  const bool isWritten =
      std::ranges::any_of(call_.slots, [&](const Slot& other) { return isSame(other) && other.isWritten; });
  bindings_[index] = {.memory = &slot.resident->state().useOn(pipeline_.backend, isWritten, report_.transfers),
                      .size = slot.array.size()};
}

/// Arrays that overlap on the host must do so on the device too.
void StagedCall::uploadArrays(std::vector<size_t> indices) {
  const auto startOf = [&](size_t index) { return call_.slots[index].array.data(); };
  const auto endOf = [&](size_t index) { return startOf(index) + call_.slots[index].array.size(); };
  std::ranges::sort(indices, {}, startOf);
  for (auto first = indices.begin(), last = first; first != indices.end(); first = last) {
    std::byte* end = endOf(*first);
    for (++last; last != indices.end() && startOf(*last) < end; ++last) end = std::max(end, endOf(*last));
    uploadTogether({first, last}, {startOf(*first), end});
  }
}

void StagedCall::uploadTogether(std::span<const size_t> indices, std::span<std::byte> whole) {
  // Each of several keeps the alignment that it has.
  const uint64_t padding = indices.size() == 1 ? 0 : reinterpret_cast<uintptr_t>(whole.data()) % kDeviceAlignment;
  DeviceMemory& memory = *allocations_.emplace_back(allocateOn(*pipeline_.backend, padding + whole.size()));
  take(memory.upload(padding, whole));
  ++report_.transfers.coldUploads;
  report_.transfers.bytesUploaded += whole.size();
  for (const size_t index : indices) {
    const std::span<std::byte> array = call_.slots[index].array;
    bindings_[index] = {.memory = &memory, .offset = padding + (array.data() - whole.data()), .size = array.size()};
  }
}

std::vector<Binding> StagedCall::pointedTo() const {
  std::vector<Binding> bindings = bindings_;
  for (size_t i = 0; i < bindings.size(); ++i) {
    const uint64_t start = call_.slots[i].start;
    if (bindings[i].memory != nullptr) {
      bindings[i].offset += start;
    } else {
      bindings[i].host += start;
    }
    bindings[i].size -= start;
  }
  return bindings;
}

void StagedCall::run() {
  if (call_.grid.count() == 0) return;
  const Policy& policy = call_.policy;
  const std::vector<Binding> bindings = pointedTo();
  const std::span<const Binding> ownGlobals = std::span(bindings).first(call_.globalSlots);
  const Launch launch{.grid = call_.persistentBlocks ? Extent{*call_.persistentBlocks} : call_.grid,
                      .block = call_.block,
                      .sharedBytes = policy.sharedBytes,
                      .arguments = std::span(bindings).subspan(ownGlobals.size()),
                      .globals = ownGlobals.empty() ? pipeline_.globals->bindings() : ownGlobals,
                      .timeout = policy.timeout,
                      .maySpeculate = policy.speculation != Mode::Off,
                      .print = policy.print,
                      .warn = [this](Problem warning) { report_.warnings.push_back(std::move(warning)); }};
  Executable::Prepared prepared = take(call_.executable->prepare(launch));
  report_.wasSpeculative = prepared.isSpeculative;
  report_.substitution = std::move(prepared.substitution);
  if (policy.speculation == Mode::Force && !report_.wasSpeculative) {
    refuse(Failure::Unsupported, "unsupported_policy",
           fmt::format("no specialised form of `{}` suits this call", pipeline_.signature().name),
           "leave speculation to Auto", pipeline_.signature().location);
  }
  const auto start = std::chrono::steady_clock::now();
  take(call_.executable->run(launch));
  report_.time = std::chrono::steady_clock::now() - start;
}

Report StagedCall::finish() {
  for (size_t i = 0; i < bindings_.size(); ++i) {
    const Slot& slot = call_.slots[i];
    if (bindings_[i].memory == nullptr || !slot.isWritten || slot.resident) continue;
    take(bindings_[i].memory->download(bindings_[i].offset, slot.array));
    report_.transfers.bytesDownloaded += slot.array.size();
  }
  return std::move(report_);
}

bool StagedCall::feeds(const CheckedCall& next) const {
  return std::ranges::any_of(call_.slots, [&](const Slot& output) {
    const auto isStale = [&](const Slot& input) { return output.overlaps(input) && !output.isSameResident(input); };
    return output.isWritten && std::ranges::any_of(next.slots, isStale);
  });
}

}  // namespace rewarp::api
