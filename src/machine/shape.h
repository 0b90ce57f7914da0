#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace rewarp::machine {

enum class Kind : uint8_t { Gpu, Cpu, Npu };

enum class Origin : uint8_t {
  Absent,
  Measured,  ///< rewarp asked the driver, the processor or the system.
  Reported,  ///< Another tool printed it, or the chip's maker did.
  Assumed,   ///< Nothing gives it, so it is the usual value.
};

/// A count or a size, and where it comes from. One that is present is positive.
struct Quantity {
  uint64_t value = 0;
  Origin origin = Origin::Absent;

  explicit operator bool() const { return origin != Origin::Absent; }
  bool operator==(const Quantity&) const = default;
};

/// All that rewarp knows of a machine. `fieldsOf` says which quantities a kind has, and which it may lack.
struct MachineShape {
  Kind kind = Kind::Gpu;
  std::string deviceName;
  std::string vendor;  ///< In lower case, such as "nvidia".
  /// What selects its code: "sm_90", "gfx942", "dav-2201" or LLVM's name for a CPU. Empty if unknown.
  std::string architecture;
  std::string tool;  ///< What gave the numbers, such as "rocminfo".

  // A GPU's. An NPU with threads also has a warp and a block.
  Quantity sms;
  Quantity warpSize;
  Quantity maxThreadsPerSm;
  Quantity maxThreadsPerBlock;
  Quantity sharedBytesPerBlock;
  Quantity optInSharedBytesPerBlock;  ///< What a block may have if its kernel asks.
  Quantity registersPerBlock;
  Quantity schedulersPerSm;

  // A CPU's. Each cache is the one that a single core reaches.
  Quantity cores;  ///< Hardware threads; an NPU's vector cores.
  Quantity vectorBits;
  Quantity vectorRegisters;
  Quantity cacheLineBytes;
  Quantity l1DataBytes;
  Quantity l2Bytes;  ///< A GPU's too.
  Quantity lastLevelBytes;

  // An NPU's, beside `cores` and `vectorBits`. The buffers are a core's.
  Quantity cubeCores;
  Quantity unifiedBufferBytes;  ///< What a kernel may use of it.
  Quantity l1BufferBytes;
  Quantity l0aBytes;
  Quantity l0bBytes;
  Quantity l0cBytes;

  bool operator==(const MachineShape&) const = default;
};

struct Field {
  std::string_view name;  ///< In JSON and in formulas.
  Quantity MachineShape::* member;
  bool isRequired;
};

std::span<const Field> fieldsOf(Kind kind);

/// "gpu", "cpu" or "npu".
std::string_view nameOf(Kind kind);
std::string_view nameOf(Origin origin);

/// Each gives an absent quantity for 0.
inline Quantity measured(uint64_t value) { return {value, value == 0 ? Origin::Absent : Origin::Measured}; }
inline Quantity reported(uint64_t value) { return {value, value == 0 ? Origin::Absent : Origin::Reported}; }
inline Quantity assumed(uint64_t value) { return {value, value == 0 ? Origin::Absent : Origin::Assumed}; }

/// The first maker that the text names, such as "intel" for "GenuineIntel"; else "unknown".
std::string vendorIn(std::string_view text);

}  // namespace rewarp::machine
