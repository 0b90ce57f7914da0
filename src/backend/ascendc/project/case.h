#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "support/data_type.h"
#include "support/dim3.h"

namespace rewarp::ascendc {

/// One launch with all of its data, as a project's host program reads it from a folder.
struct Case {
  struct Argument {
    std::optional<size_t> memory;  ///< None for a null pointer, a scalar and a struct.
    uint64_t offset = 0;
    uint64_t size = 0;
    std::string bytes;  ///< Of a scalar or a struct.
  };

  /// What a tensor must hold afterwards.
  struct Answer {
    size_t argument = 0;
    DataType type = DataType::UInt8;
    double atol = 0;
    double rtol = 0;
    std::string bytes;
  };

  Dim3 grid;
  Dim3 block;
  uint32_t sharedBytes = 0;
  std::vector<std::string> memories;  ///< Tensors that overlap share one.
  std::vector<Argument> arguments;    ///< One for each of the operator's parameters.
  std::vector<Answer> answers;
};

struct Operator;

void writeCase(const Operator& op, const Case& launch, const std::filesystem::path& folder);

/// One of the memories, as the host program has left it in `folder`.
std::string readResult(const std::filesystem::path& folder, size_t memory);

}  // namespace rewarp::ascendc
