#include "backend/ascendc/model/chip/chip.h"

#include <cstdlib>

#include "backend/ascendc/model/chip/trap.h"
#include "machine/ascend_chips.h"
#include "tiling/platform/platform_ascendc.h"

/// Each .asc file defines it.
extern "C" const int ascend_model_architecture;

namespace ascend_model {
namespace {

const rewarp::machine::AscendChip& chip() { return is950() ? rewarp::machine::kAscend950 : rewarp::machine::kAscendA2; }

int64_t chooseCubeCores() {
  const char* text = std::getenv("REWARP_NPU_CORES");
  if (text == nullptr || *text == '\0') return chip().cubeCores;
  char* end = nullptr;
  const int64_t count = std::strtol(text, &end, 10);
  if (*end != '\0' || count < 1 || count > kMostVectorCores / 2) {
    trap("bad_environment", "REWARP_NPU_CORES is not a number from 1 to %ld", kMostVectorCores / 2);
  }
  return count;
}

}  // namespace

bool is950() { return ascend_model_architecture == 3510; }

const char* chipName() { return is950() ? "dav-3510" : "dav-2201"; }

int64_t cubeCores() {
  static const int64_t count = chooseCubeCores();
  return count;
}

int64_t usableBytes() { return chip().unifiedBufferBytes; }

const char* nameOf(Type type) {
  constexpr const char* kNames[] = {"int8_t",  "uint8_t",  "int16_t", "uint16_t",   "int32_t", "uint32_t",
                                    "int64_t", "uint64_t", "half",    "bfloat16_t", "float",   "double"};
  return kNames[static_cast<int>(type)];
}

void requireType(Type type, Types everywhere, Types addedBy950) {
  if (isAmong(type, everywhere | (is950() ? addedBy950 : 0))) return;
  fail("unsupported_type", "%s lacks this for %s", chipName(), nameOf(type));
}

bool hasWork(int64_t count) {
  requireRange("the count", count, 0, INT32_MAX);
  if (count == 0 && is950()) fail("zero_count", "dav-3510 may act on a count of 0, so the call needs a guard");
  return count > 0;
}

}  // namespace ascend_model

namespace platform_ascendc {

uint32_t PlatformAscendC::GetCoreNumAic() const { return ascend_model::cubeCores(); }

uint32_t PlatformAscendC::GetCoreNumAiv() const { return ascend_model::vectorCores(); }

void PlatformAscendC::GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const {
  const rewarp::machine::AscendChip& chip = ascend_model::chip();
  switch (memory) {
    case CoreMemType::L0_A:
    case CoreMemType::L0_B: bytes = chip.l0abBytes; break;
    case CoreMemType::L0_C: bytes = chip.l0cBytes; break;
    case CoreMemType::L1: bytes = chip.l1Bytes; break;
    // On A2 and A3 this includes 8 KiB that a kernel may not use.
    case CoreMemType::UB: bytes = chip.unifiedBufferBytes + (ascend_model::is950() ? 0 : 8 << 10); break;
  }
}

uint32_t PlatformAscendC::GetLibApiWorkSpaceSize() const { return 16 << 20; }

PlatformAscendC* PlatformAscendCManager::GetInstance() {
  static PlatformAscendC platform;
  return &platform;
}

}  // namespace platform_ascendc
