#pragma once

#include <string>
#include <vector>

#include "backend/device/log.h"
#include "ir/program.h"
#include "support/dim3.h"

/// What OpenCL, Vulkan and WebGPU share: a kernel is lowered to the little that all three define, and each only spells
/// the result. docs/portable.md has the reasons.
namespace rewarp::portable {

/// A language, and what one device makes of it.
struct Target {
  enum class Addressing : uint8_t {
    Pointers,   ///< C's, each in one address space.
    Addresses,  ///< Numbers for global memory, and arrays for the rest.
    Buffers,    ///< Arrays alone.
  };

  std::string name;  ///< For messages, such as "WebGPU".
  Addressing addressing = Addressing::Pointers;
  std::vector<ir::Opcode> missingOps;  ///< Of those that transform::expandMissingOps can rewrite.
  bool hasCLibrary = false;            ///< The maths functions, `round`, `copysign`, and a `fma` that is fused.
  bool fusesFloats = true;
  bool fusesDoubles = true;
  bool hasDoubles = true;
  bool hasWideAtomics = true;
  bool hasWideSharedAtomics = true;
  bool hasCudaAtomics = false;     ///< `inc`, `dec` and `fadd`.
  bool isLlvmpipe = false;         ///< See driver_faults.h.
  bool serializesThreads = false;  ///< See serialize_threads.h.
  Dim3 maxBlock{1024, 1024, 64};
  Dim3 maxGrid{65535, 65535, 65535};  ///< Of one dispatch, if the shader `splitsGrids`.
  uint32_t maxSharedBytes = UINT32_MAX;
  uint32_t maxBuffers = UINT32_MAX;
  uint64_t maxPrivateBytes = UINT64_MAX;  ///< For a thread. See spill_locals.h.
};

/// What a launch fixes in the code.
struct Variant {
  Dim3 block;
  uint32_t dynamicSharedBytes = 0;
  /// With Buffers: for each of the kernel's parameters and then each global, the first of them in the same memory.
  /// Empty if none overlap.
  std::vector<uint32_t> aliases;
  bool optimize = true;
};

/// Where the value of one of a shader's parameters comes from.
struct Input {
  enum class Kind : uint8_t {
    Argument,
    Aggregate,  ///< A pointer to a copy of the argument.
    Global,
    Log,
    GridExtent,  ///< Of the whole launch, on an axis.
    FirstBlock,  ///< Of this dispatch, on an axis.
    Scratch,
    PartExtent,  ///< Of the launch's largest dispatch, on an axis.
  };

  Kind kind = Kind::Argument;
  uint32_t index = 0;
};

/// Memory that is reached by the index of a word.
struct Array {
  enum class Kind : uint8_t {
    Shared,
    Local,
    Buffer,
    /// Eight bytes of zeros, and then eight for each input.
    Arguments,
  };

  Kind kind = Kind::Shared;
  std::string name;
  ir::Type word = ir::Type::I32;
  uint32_t length = 0;  ///< 0 for a Buffer.
  uint32_t input = 0;   ///< For a Buffer, one that points into it.
  bool isWritten = false;
  bool isAtomic = false;  ///< Some access is atomic or volatile.
};

/// A kernel with no warp op, no `print` or `trap`, and only barriers that every thread reaches. Besides:
/// - Shifts stay within the width, no division is by zero or overflows, and conversions to integers are in range.
/// - Types below 32 bits are only moved, compared for equality, extended and truncated.
/// - Accesses are aligned to their size. Atomics are relaxed, on i32 or i64, and not `inc`, `dec` or `fadd`.
/// - `unreachable` is.
/// - If it `isFlat`, there are no variables, a pointer is only a number, and parameters are not used without Pointers.
struct Shader {
  ir::Kernel kernel;
  Dim3 block;                 ///< As many threads as the launch's, perhaps in one row; one if it `isSerial`.
  std::vector<Input> inputs;  ///< For each parameter.
  bool isFlat = false;
  bool isSerial = false;      ///< One thread does the work of its block.
  bool splitsGrids = false;   ///< A launch may be several dispatches.
  uint64_t scratchBytes = 0;  ///< For each block of a dispatch.
  std::vector<Array> arrays;
  device::Log log;

  /// Where an access goes, if that is a word of an array. Otherwise it goes to its first operand.
  struct Element {
    const Array& array;
    size_t number;
    ir::Value index;
  };
  std::optional<Element> elementOf(const ir::Op& access) const;
};

/// The operands of an access to an array are an index, wrapped in `shared_pointer`, and its immediate is this.
constexpr uint64_t immediateOfArray(size_t number) { return number + 1; }

inline std::optional<Shader::Element> Shader::elementOf(const ir::Op& access) const {
  if (access.immediate == 0) return std::nullopt;
  const size_t number = access.immediate - 1;
  return Element{arrays[number], number, kernel.definition(access.operands[0])->operands[0]};
}

/// What the op needs, if the target lacks that whatever the operands.
std::optional<std::string_view> missingFeature(ir::Opcode opcode, const Target& target);

/// `program` has one kernel. Throws an Unsupported Error for what the target lacks.
Shader lower(const ir::Program& program, const Target& target, const Variant& variant);

}  // namespace rewarp::portable
