#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ir/program.h"

/// The binary form of a Program, described in docs/ir.md.
namespace rewarp::ir {

/// `program` must be valid. Values are numbered in order, so the bytes do not depend on how it was built.
std::string encode(const Program& program);

/// Whether `bytes` start as the binary form does, of any version.
bool isBinary(std::string_view bytes);

/// The whole of a binary form that is linked into this process, where only its start is known. Empty if
/// something else is there.
std::string_view binaryAt(const void* start);

/// Reads and verifies all of it. Throws a BadInput Error located in `fileName`.
Program decode(std::string_view bytes, std::string_view fileName = "<binary>");

/// Reads a kernel at a time, so that a library with hundreds of them pays only for those that it launches.
/// It throws as `decode` does.
class BinaryProgram {
 public:
  /// `bytes` must outlive this object.
  BinaryProgram(std::string_view bytes, std::string_view fileName);

  /// The files and the globals, and no kernel.
  const Program& declarations() const { return declarations_; }
  /// The Kernel::symbol of each kernel, in order.
  const std::vector<std::string>& symbols() const { return symbols_; }
  Kernel kernel(size_t index) const;

 private:
  std::string fileName_;
  Program declarations_;
  std::vector<Opcode> opcodes_;
  std::vector<std::string> symbols_;
  std::vector<std::string_view> kernels_;
};

}  // namespace rewarp::ir
