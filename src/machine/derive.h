#pragma once

#include <array>
#include <string_view>

#include "machine/derivation.h"
#include "support/data_type.h"

namespace rewarp::machine {

enum class Operator : uint8_t { Attention, Matmul, Reduce, Transpose, Elementwise };

inline constexpr std::array<std::string_view, 5> kOperatorNames{"attention", "matmul", "reduce", "transpose",
                                                                "elementwise"};
inline std::string_view nameOf(Operator op) { return kOperatorNames[static_cast<size_t>(op)]; }

struct Problem {
  Operator op = Operator::Attention;
  DataType type = DataType::Float64;  ///< A float of 16, 32 or 64 bits.
  uint64_t headDimension = 64;        ///< For attention.
};

/// docs/shapes.md lists the parameters. Throws an Unsupported Error that says what would fit, if no tile does.
Derivation derive(const MachineShape& shape, const Problem& problem);

/// For a GPU whose API does not tell.
inline constexpr uint64_t kUsualSchedulers = 4;
inline constexpr uint64_t kUsualThreadsPerSm = 2048;

/// How many blocks of `threads` fill a GPU.
Term residentBlocks(const MachineShape& gpu, const Term& threads = 256);

}  // namespace rewarp::machine
