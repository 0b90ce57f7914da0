#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rewarp/types.h"

namespace rewarp {

struct Parameter {
  std::string name;
  std::optional<Type> type;     ///< None for a struct passed by value.
  uint32_t size = 0;            ///< Of the argument, in bytes.
  std::optional<Type> element;  ///< What a pointer points to, if it is declared.
  bool isRead = false;          ///< The kernel may read, or write, through this pointer.
  bool isWritten = false;
  bool isRestrict = false;     ///< Its array may overlap another only if neither is written.
  bool holdsPointers = false;  ///< Its array or struct is declared to have pointers in it.
};

struct Signature {
  std::string name;
  std::vector<Parameter> parameters;
  uint32_t maxThreads = 0;  ///< The largest block that the kernel allows; 0 for any.
  Location location;
  std::string symbol{};  ///< The linker's name for it, which tells overloads apart.
};

/// For CUDA source.
struct LoadOptions {
  std::string entry{};  ///< The one kernel to compile, which may instantiate a template. Empty for all.
  std::vector<std::filesystem::path> includeDirs{};
  std::vector<std::string> defines{};  ///< Each is NAME or NAME=VALUE.
  std::vector<std::filesystem::path> extraSources{};
};

/// Kernels and the globals that they share. It is well formed and never changes, so copies are cheap and any thread
/// may use one.
class REWARP_API Program {
 public:
  /// The text form, described in docs/ir.md. `name` is the file that problems are located in.
  static Result<Program> parse(std::string_view text, std::string_view name = "<text>");
  /// The binary form.
  static Result<Program> decode(std::string_view bytes, std::string_view name = "<binary>");
  /// A file in either form, or of CUDA or PTX to compile.
  static Result<Program> load(const std::filesystem::path& file, const LoadOptions& options = {});

  std::string print() const;
  std::string encode() const;

  std::span<const Signature> kernels() const;
  /// The index of the kernel with that name or symbol; for an empty name, of the only one.
  Result<size_t> findKernel(std::string_view name = {}) const;
  /// With that kernel alone.
  Result<Program> only(size_t kernel) const;

  struct Data;
  explicit Program(std::shared_ptr<const Data> data) : data_(std::move(data)) {}
  const Data& data() const { return *data_; }

 private:
  std::shared_ptr<const Data> data_;
};

}  // namespace rewarp
