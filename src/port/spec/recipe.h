#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "ir/layout.h"
#include "port/spec/spec.h"

namespace rewarp::port {

/// How to fill the bytes of a parameter, a variable or a table of pointers. Bytes that nothing names are zero.
struct Recipe {
  struct Scalar {
    uint64_t offset;
    DataType type;
    Expression value;
    bool eitherSign;  ///< Plain `char`.
    std::string name;

    bool holds(Number number) const;
    /// Throws a BadInput Error for a value that the type cannot hold.
    void store(const SymbolValues& values, std::byte* object) const;
  };
  /// `target` is an index into Spec::tensors or into Binding::tables.
  struct Reference {
    uint64_t offset;
    size_t target;
    uint64_t skipped = 0;  ///< The bytes of a tensor that lie before the pointer.
    Origin origin;
  };
  /// An array that starts with a copy of a tensor's bytes.
  struct Contents {
    uint64_t offset;
    uint64_t capacity;  ///< In bytes.
    size_t tensor;
    Origin origin;
  };

  std::string name;
  uint64_t size = 0;
  std::vector<Scalar> scalars;
  std::vector<Reference> tensors;
  std::vector<Reference> tables;
  std::vector<Contents> contents;
};

/// Matches `argument` with an object of `size` bytes, or throws a BadInput Error that says how they disagree.
/// Adds the symbols that it mentions and any warnings to `spec`, and its arrays of pointers to `tables`.
Recipe makeRecipe(const std::string& name, const ir::Layout& layout, uint64_t size, const Node& argument, Spec& spec,
                  std::vector<Recipe>& tables);

}  // namespace rewarp::port
