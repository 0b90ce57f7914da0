#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "intent/plan/plan.h"
#include "ir/kernel.h"
#include "machine/ascend_chips.h"
#include "support/diagnostic.h"

namespace rewarp::ascendc {

inline constexpr std::string_view kVectorArchitecture = machine::kAscendA2.architecture;
inline constexpr std::string_view kSimtArchitecture = machine::kAscend950.architecture;

/// A kernel in Ascend C, from which the project writer makes everything else. That includes NAME.h, which includes
/// <cstdint> and acl/acl.h, and declares:
///
///     struct NAME_arguments {
///       void* x;                 // a tensor's address on the device, or null
///       int32_t n;               // int8_t to int64_t, float or double; uint8_t for i1, uint16_t bits for f16 and bf16
///       unsigned char pair[8];   // a struct passed by value
///       uint32_t cuda_grid[3], cuda_block[3], cuda_shared_bytes;
///       uint64_t cuda_tensor_bytes[3];   // for each parameter, how many there are from its address on
///     };
///     const char* NAME_launch(const NAME_arguments& arguments, aclrtStream stream);
struct Operator {
  struct Parameter {
    enum class Kind : uint8_t { Tensor, Scalar, Struct };

    std::string name;  ///< From `identifiers`.
    Kind kind = Kind::Tensor;
    ir::Type type = ir::Type::I8;  ///< Of a scalar, or of a tensor's elements where that is known.
    uint32_t bytes = 0;            ///< Of a struct.
    bool isWritten = false;
  };

  /// An estimate of what a kernel takes of the chip at one launch.
  struct Use {
    int64_t blocks = 0;  ///< For a cube kernel the most, and all that is known.
    int64_t tile = 0;
    int64_t step = 0;
    int64_t buffers = 0;
    int64_t heldTiles = 0;
    int64_t bufferBytes = 0;
    int64_t longest = 0;  ///< Of the axes that vectors run along.
    int64_t rows = 0;
  };

  /// One for A2 and A3, with what the host's tiles::Divide gets for it.
  struct Kernel {
    std::string name;
    bool isCube = false;
    uint32_t tiles = 0;
    uint32_t staging = 0;
    std::vector<intent::Size> lanes;
    intent::Size rows = 1;
    intent::Size length = 1;
    bool takesWholeRows = false;
    uint32_t elementBytes = 0;  ///< Of its first output.
    Use use;
  };

  std::string name;  ///< From `identifiers`.
  std::string architecture;
  /// NAME.asc. It includes "NAME.h" and defines NAME_launch, which checks the arguments, tiles and launches. That
  /// returns null, or without launching a phrase such as "needs n >= 0". The kernel may still be running.
  std::string source;
  /// The kernel's, in order. Any further ones are tensors that hold the program's globals, all of them and in order.
  std::vector<Parameter> parameters;
  std::string summary;                    ///< One line on how it computes, such as "SIMT, thread for thread".
  std::vector<std::string> requirements;  ///< What NAME_launch checks, such as "n >= 0".
  std::vector<std::string> libraries;     ///< Of CANN's, beyond ACL, such as "platform".
  /// Further headers and .asc files, by name.
  std::map<std::string, std::string> files;
  /// Warnings of results that may differ from the kernel's in more than rounding.
  std::vector<Diagnostic> caveats;
  /// Where it is known to round otherwise than the kernel does.
  std::vector<RelatedLocation> roundings;
  bool isForOneShape = false;
  /// None for SIMT. Their sizes are in the variables of `plan`, and then the number of vector cores.
  std::vector<Kernel> kernels;
  intent::TilePlan plan;
};

/// Distinct names that are safe in C++, CMake, Python and a shell, as close to these as may be. None is a keyword or a
/// usual macro, starts with an underscore or "cuda_", or ends in an underscore.
std::vector<std::string> identifiers(std::span<const std::string> names);

}  // namespace rewarp::ascendc
