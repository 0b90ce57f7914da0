#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "rewarp/program.h"

/// A kernel as PTX, and what the code generator made of it; see docs/ptx-backend.md.
namespace rewarp {

/// A launch to specialise the code to. No memory is touched.
struct PtxLaunch {
  /// It is taken to be aligned to 16 bytes, and apart from the others. Without bytes, it is a null pointer.
  struct Array {
    uint64_t bytes = 0;
  };

  Extent grid;
  Extent block;
  uint32_t sharedBytes = 0;
  /// By name, for every parameter but a struct.
  std::map<std::string, std::variant<int64_t, double, Array>, std::less<>> arguments{};
};

struct PtxOptions {
  std::string kernel{};
  std::string arch = "sm_70";
  bool optimize = true;           ///< Otherwise the Program is emitted as it is given.
  bool substitute = true;         ///< With `launch` and `optimize`, a proved matrix product gets a second entry.
  bool allowsTf32 = false;        ///< Lets that entry round f32 factors to tf32.
  std::optional<Extent> block{};  ///< For code that runs only in blocks of this size. `launch` has its own.
  std::optional<PtxLaunch> launch{};
};

/// A place where a pattern is applied, or is blocked.
struct PtxFinding {
  /// vector_load, vector_store, predication, async_copy, tensor_core or load_scheduling.
  std::string pattern;
  Location location;
  bool isApplied = false;
  std::string detail;  ///< What was done, or why not.
  /// How an instruction at that line of the PTX starts, and the bytes that it moves. Either may be missing.
  std::string instruction{};
  uint32_t bytes = 0;
  uint32_t count = 1;  ///< Unrolling repeats a line.
};

struct PtxStatistics {
  uint64_t opsBefore = 0;  ///< Of the Program, and of what lowering hands to the code generator.
  uint64_t opsAfter = 0;
  uint64_t instructions = 0;
  std::map<std::string, uint64_t> byInstruction;  ///< Such as "ld.global.nc.v4.b32".
};

struct PtxModule {
  /// It has the kernel's parameters, and a launch of its own.
  struct TensorCoreEntry {
    std::string name;
    Extent grid;
    Extent block;
  };

  std::string text;
  std::string entry;
  bool isCooperative = false;  ///< It has a grid barrier, and needs cuLaunchCooperativeKernel.
  std::optional<TensorCoreEntry> tensorCoreEntry;
  std::vector<std::string> assumptions;  ///< What every launch must satisfy. The text starts with them.
  std::vector<PtxFinding> findings;      ///< By line.
  PtxStatistics statistics;
};

/// The findings for the Program as it is given, and for the optimised one.
struct PtxAudit {
  std::vector<PtxFinding> before;
  std::vector<PtxFinding> after;
  std::vector<std::string> assumptions;  ///< Those of the optimised code.
};

/// Both fail with `unsupported_op` for what the architecture cannot run, with `bad_binding` for a launch whose
/// arguments do not fit the kernel, and with `invalid_ir` or `invalid_binary` for a Program that did not load.
REWARP_API Result<PtxModule> emitPtx(const Result<Program>& program, const PtxOptions& options = {});
/// It needs no compiler, and ignores `options.optimize`.
REWARP_API Result<PtxAudit> auditPtx(const Result<Program>& program, const PtxOptions& options = {});

}  // namespace rewarp
