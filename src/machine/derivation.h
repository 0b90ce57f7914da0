#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "machine/shape.h"

namespace rewarp::machine {

/// A whole number that remembers how it was computed, so that the formula shown is the formula used:
///
///     Derivation derivation;
///     const Term lanes = derivation.define("lanes", termOf(shape, &MachineShape::vectorBits) / 32);
///     derivation.define("chunk", max(lanes * 4, Term("warp_size", 32)));
struct Term {
  Term(uint64_t constant);  // NOLINT(google-explicit-constructor): a formula's constants are plain numbers.
  Term(std::string_view name, uint64_t value);

  uint64_t value;
  std::string formula;  ///< "vector_bits / 32"
  std::string numbers;  ///< "256 / 32"
  int precedence = 3;   ///< 1 for a sum, 2 for a product.
};

/// A field under its name. Throws an Unsupported Error if the shape lacks it.
Term termOf(const MachineShape& shape, Quantity MachineShape::* field);

/// Division rounds down, a difference stops at 0, and a sum or a product at the largest value.
Term operator+(const Term& left, const Term& right);
Term operator-(const Term& left, const Term& right);
Term operator*(const Term& left, const Term& right);
Term operator/(const Term& left, const Term& right);
Term min(const Term& left, const Term& right);
Term max(const Term& left, const Term& right);
Term clamp(const Term& term, const Term& least, const Term& most);
/// These round down: to a multiple, to a power of two, and to a whole number.
Term roundDown(const Term& term, const Term& unit);
Term floorPow2(const Term& term);
Term sqrt(const Term& term);

/// Named parameters, in the order in which they follow from a shape.
struct Derivation {
  struct Parameter {
    std::string name;              ///< In snake_case.
    std::vector<uint64_t> values;  ///< One, or a tile's extents.
    std::string formula;
    std::string numbers;
  };

  /// Adds a parameter, and returns it under its name for later formulas.
  Term define(std::string_view name, const Term& term);
  /// Of a parameter that must be there.
  uint64_t valueOf(std::string_view name, size_t index = 0) const;

  std::vector<Parameter> parameters;
};

}  // namespace rewarp::machine
