// The scalar unit's reads and writes: by GetValue and SetValue, and through the pointers that Clang reports on.
#include <algorithm>
#include <cstring>
#include <optional>

#include "backend/ascendc/model/chip/host.h"
#include "backend/ascendc/model/chip/sharing.h"
#include "backend/ascendc/model/chip/trap.h"

namespace ascend_model {
namespace {

/// The stream of the SIMT launch that is running.
std::optional<void*> threadsStream;

void define(uint8_t* unknown, int64_t bytes, Access access, const uint8_t* isPadding = nullptr) {
  if (access == Access::Write) {
    std::memset(unknown, 0, bytes);
    return;
  }
  for (int64_t i = 0; i < bytes; ++i) {
    if (unknown[i] == 0) continue;
    const bool isFromPadding = isPadding != nullptr && isPadding[i] != 0;
    fail(isFromPadding ? "padding_used" : "uninitialized_read", "it reads a value that comes from %s",
         isFromPadding ? "the padding that fills a copy's block to 32 bytes" : "memory that nothing has written");
  }
}

void* use(Core& core, const Local& element, int64_t bytes, Access access) {
  core.requireInside(element, element.offset, bytes);
  requireAligned(element, sizeOf(element.type));
  core.touch(element.offset, bytes, access);
  define(&core.unknown[element.offset], bytes, access, &core.isPadding[element.offset]);
  return core.data + element.offset;
}

void* use(Core& core, const Global& element, int64_t bytes, Access access) {
  if (element.address % sizeOf(element.type) != 0)
    fail("misaligned", "the address is no multiple of the element's size");
  define(sharing::touch(core, element, 0, bytes, access).unknownAt(element.address), bytes, access);
  return reinterpret_cast<void*>(element.address);
}

template <typename View>
uint64_t load(const Site& site, const View& element) {
  Core& core = enter(site);
  core.pipes.issue(PIPE_S, true);
  uint64_t bits = 0;
  std::memcpy(&bits, use(core, element, sizeOf(element.type), Access::Read), sizeOf(element.type));
  return bits;
}

__attribute__((noinline)) void usePointer(uintptr_t address, int64_t bytes, Access access) {
  context().site = {access == Access::Read ? "a load through a pointer" : "a store through a pointer"};
  if (threadsStream) {
    Allocation& allocation = allocationOf(address, bytes);
    useFromStream(allocation, access, *threadsStream);
    if (access == Access::Write) define(allocation.unknownAt(address), bytes, access);
    return;
  }
  if (runningCore() == nullptr) fail("acl_misuse", "the host cannot reach the device's memory; use aclrtMemcpy");
  Core& core = issue(context().site, PIPE_S);
  const Type type = bytes == 1 ? Type::U8 : bytes == 2 ? Type::U16 : bytes == 4 ? Type::U32 : Type::U64;
  if (isInUnifiedBuffer(address)) {
    use(core, core.viewAt(address, type), bytes, access);
  } else {
    use(core, Global{type, address}, bytes, access);
  }
}

void report(uintptr_t address, int64_t bytes, Access access) {
  if (deviceAddresses.contains(address)) usePointer(address, bytes, access);
}

}  // namespace

#define DEFINE_REPORTS(bytes)                                                         \
  void reportLoad##bytes(uintptr_t address) __asm__("__sanitizer_cov_load" #bytes);   \
  void reportStore##bytes(uintptr_t address) __asm__("__sanitizer_cov_store" #bytes); \
  void reportLoad##bytes(uintptr_t address) { report(address, bytes, Access::Read); } \
  void reportStore##bytes(uintptr_t address) { report(address, bytes, Access::Write); }
DEFINE_REPORTS(1)
DEFINE_REPORTS(2)
DEFINE_REPORTS(4)
DEFINE_REPORTS(8)
DEFINE_REPORTS(16)

ThreadsOnDevice::ThreadsOnDevice(void* stream) {
  context().site = {"the launch"};
  requireStream(stream);
  threadsStream = stream;
}

ThreadsOnDevice::~ThreadsOnDevice() { threadsStream.reset(); }

uint64_t addressOf(const Local& tensor) {
  const Core& core = enter({"GetPhyAddr"});
  core.requireInside(tensor, tensor.offset, 0);
  return reinterpret_cast<uintptr_t>(core.data + tensor.offset);
}

uint64_t getValue(const Site& site, const Local& element) { return load(site, element); }

uint64_t getValue(const Site& site, const Global& element) { return load(site, element); }

void setValue(const Site& site, const Local& element, uint64_t bits) {
  Core& core = enter(site);
  core.pipes.issue(PIPE_S, true);
  std::memcpy(use(core, element, sizeOf(element.type), Access::Write), &bits, sizeOf(element.type));
}

// Of the four, this is the one that the compiler does not order.
void setValue(const Site& site, const Global& element, uint64_t bits) {
  std::memcpy(use(issue(site, PIPE_S), element, sizeOf(element.type), Access::Write), &bits, sizeOf(element.type));
}

void flushCache(const Site& site, const Global& line, bool isEntire) {
  sharing::flush(enter(site), line.address, isEntire);
}

}  // namespace ascend_model
