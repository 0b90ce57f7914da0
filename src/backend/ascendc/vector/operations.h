#pragma once

#include <span>
#include <string>

#include "backend/ascendc/vector/listing.h"
#include "intent/plan/plan.h"

namespace rewarp::ascendc::vector {

/// A node's value in a kernel: a scalar expression that is cheap to repeat, or a tile with an element for each lane.
struct Value {
  std::string text;
  ir::Type type = ir::Type::F32;
  std::string count;  ///< Of the lanes. Empty for a scalar.

  bool isTile() const { return !count.empty(); }
};

/// Of a tensor's elements. Throws a Refusal for a type that has no vector code.
std::string elementTypeOf(ir::Type type);

/// Chooses the instructions for a plan's ops. Each function throws a Refusal for one that has none.
class Operations {
 public:
  explicit Operations(Listing& listing) : listing_(listing) {}

  Value map(const intent::TilePlan::Node& node, std::span<const Value> operands);
  /// Itself if it is a tile already.
  Value spread(const Value& value, const std::string& count);
  /// Puts a scalar expression in a variable.
  Value name(const std::string& expression, ir::Type type);
  Value elementOf(const Value& tile, const std::string& lane);

  /// A variable of f32, or with a count a tile, that holds a fold's identity.
  Value startFold(const intent::TilePlan::Node& fold, const std::string& count);
  /// Adds a tile to it: each lane to its own, or all lanes to the variable.
  void continueFold(ir::Opcode opcode, const Value& total, const Value& term);
  /// From f32 to the nearest value of `type`.
  Value round(const Value& value, ir::Type type);

 private:
  Value onTiles(const intent::TilePlan::Node& node, std::span<const Value> operands, const std::string& count);
  Value arithmetic(ir::Opcode opcode, const Value& a, const Value& b, const std::string& count);
  /// `pattern` has the result as {0}, the count as {1}, and then the operands as tiles.
  Value emit(std::string_view pattern, ir::Type type, std::span<const Value> operands, const std::string& count);

  Listing& listing_;
};

}  // namespace rewarp::ascendc::vector
