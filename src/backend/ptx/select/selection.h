#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "backend/ptx/select/architecture.h"
#include "ir/program.h"
#include "support/dim3.h"

namespace rewarp::nvptx {

/// The bytes of the widest load or store.
inline constexpr uint32_t kWidestAccess = 16;

/// What code is for.
struct Target {
  const Architecture* architecture = nullptr;
  std::optional<Dim3> block;
  /// For each of the first parameters, a power of two that its address or integer is a multiple of.
  std::vector<uint32_t> multiples;
};

enum class Pattern : uint8_t { VectorLoad, VectorStore, Predication, AsyncCopy, TensorCore, LoadScheduling };

std::string_view nameOf(Pattern pattern);

/// A place where a pattern is applied, or could be but for something.
struct Finding {
  Pattern pattern;
  ir::Location location;
  bool isApplied = false;
  std::string detail;
  /// Where it is applied: how an instruction of that line starts, and the bytes that it moves. Either may be missing.
  std::string instruction;
  uint32_t bytes = 0;
};

enum class Space : uint8_t {
  Generic,
  Global,
  Shared,
  Private,  ///< Local, constant or a parameter's own bytes. An address there is best never computed.
};

/// How an op that accesses memory becomes one instruction. The op is edited to match: a load's results are all that
/// it fetches. A store's operands are its address, then its values or the address that it copies from. A guard is last.
struct Transfer {
  struct Source {
    int64_t shift = 0;
    /// The guard is that of the read alone, and where it fails, zeros are written.
    bool fillsZeros = false;
  };

  Space space = Space::Generic;
  uint32_t bytes = 0;
  int64_t shift = 0;             ///< From the op's address to the instruction's.
  bool isReadOnly = false;       ///< Nothing writes that memory during the launch.
  bool isGuarded = false;        ///< Where the guard fails, nothing is accessed and a load gives zeros.
  std::optional<Source> source;  ///< Makes a store a `cp.async`.
};

struct Selection {
  std::unordered_map<ir::OpId, Transfer> transfers;
  std::unordered_set<ir::OpId> waits;      ///< The barriers before which a thread's copies must end.
  std::unordered_set<ir::OpId> divergent;  ///< The barriers that a warp's lanes may reach apart.
  std::vector<Finding> findings;
};

/// Applies the patterns that work on a kernel's own code. Afterwards `kernel`, which is a copy of one of the program's,
/// has a meaning only together with the result.
Selection select(const ir::Program& program, ir::Kernel& kernel, const Target& target);

}  // namespace rewarp::nvptx
