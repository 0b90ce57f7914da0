#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "port/spec/binding.h"
#include "runtime/launch.h"
#include "support/aligned_bytes.h"

namespace rewarp::port {

/// The bytes that a launch points to. One object serves any number of launches, one at a time:
///
///     const SymbolValues values = binding.spec().values();
///     const Tensors tensors(binding.spec(), values);
///     Arguments arguments(binding);
///     pipeline.run(arguments.bind(values, tensors.buffers(), globals.buffers()));
class Arguments {
 public:
  /// `binding` must outlive this.
  explicit Arguments(const Binding& binding);

  /// `tensors` follows Spec::tensors, and `globals` Program::globals; the variables that the spec gives are written
  /// there now. The launch is valid until the next call, and its `buffers` start with `tensors`.
  /// Throws a BadInput Error for a value that its parameter cannot hold, or a launch that a device would refuse.
  runtime::Launch bind(const SymbolValues& values, std::span<const runtime::Buffer> tensors,
                       std::span<const runtime::Buffer> globals);

 private:
  void fill(const Recipe& recipe, std::byte* bytes, const SymbolValues& values) const;
  void bindVariable(const VariableBinding& variable, const SymbolValues& values);

  const Binding* binding_;
  std::vector<AlignedBytes> storage_;  ///< The parameters, then the tables.
  std::vector<const void*> addresses_;
  std::vector<runtime::Buffer> buffers_;
  std::vector<runtime::Buffer> globals_;
};

}  // namespace rewarp::port
