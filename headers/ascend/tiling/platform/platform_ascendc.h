// What the host can ask about the chip.
#pragma once

#include <stdint.h>

namespace platform_ascendc {

enum class CoreMemType : uint8_t { L0_A, L0_B, L0_C, L1, UB };

class PlatformAscendC {
 public:
  uint32_t GetCoreNumAic() const;
  uint32_t GetCoreNumAiv() const;
  void GetCoreMemSize(const CoreMemType& memory, uint64_t& bytes) const;
  uint32_t GetLibApiWorkSpaceSize() const;
};

class PlatformAscendCManager {
 public:
  static PlatformAscendC* GetInstance();
};

}  // namespace platform_ascendc
