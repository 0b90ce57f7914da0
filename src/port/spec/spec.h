#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "port/spec/document.h"
#include "port/spec/expression.h"
#include "support/data_type.h"
#include "support/diagnostic.h"
#include "support/dim3.h"

namespace rewarp::port {

/// Paths here and in Init are already joined to the spec's folder.
struct SourceSpec {
  std::vector<std::filesystem::path> files;
  std::string entry;  ///< Empty when left out.
  Origin entryOrigin;
  std::vector<std::filesystem::path> includeDirs;
  std::vector<std::string> defines;  ///< "NAME=VALUE" or "NAME", as -D takes them.
  bool blackBox = false;
};

struct Geometry {
  Dim3 grid;
  Dim3 block;
  uint32_t sharedBytes = 0;
};

struct LaunchSpec {
  std::vector<Expression> grid;  ///< One to three extents; none when the spec leaves it out. So is `block`.
  std::vector<Expression> block;
  std::optional<Expression> sharedMemory;
  std::string stream;
  Origin origin;

  bool isComplete() const { return !grid.empty() && !block.empty(); }
  /// Checks only that each number fits 32 bits; runtime::validateLaunch knows a device's limits.
  Geometry evaluate(const SymbolValues& values) const;
};

struct Symbol {
  std::string name;
  std::optional<Expression> definition;  ///< None for a name that is only mentioned. It may use other symbols.
  Origin origin;
  bool unclaimed = false;  ///< Spec::set added it, and nothing has mentioned it since.
};

enum class Access : uint8_t { Read, Write, ReadWrite };
std::string_view nameOf(Access access);

/// What a tensor holds before the launch.
struct Init {
  enum class Kind : uint8_t { Default, Value, Range, File };

  Kind kind = Kind::Default;       ///< `zeros` is a Value.
  std::vector<Expression> values;  ///< The value, or the low and high ends of the range.
  bool sorted = false;
  std::filesystem::path file;
  Origin origin;
};

/// A dtype that a spec may declare, and that is stored as another.
enum class Encoding : uint8_t {
  Plain,
  TFloat32,  ///< As float32.
  Float4,    ///< E2M1, as uint8 with two values in each byte of a row.
};

struct TensorSpec {
  std::string name;
  std::optional<DataType> dtype;                  ///< As it is stored. So is the shape.
  std::optional<std::vector<Expression>> shape;   ///< Empty for a 0-d tensor.
  std::optional<std::vector<Expression>> stride;  ///< In elements; row-major when left out.
  Access access = Access::ReadWrite;
  Init init;
  std::string layout;
  std::string aliasGroup;  ///< The tensors of one group start at one address.
  Origin origin;
  Encoding encoding = Encoding::Plain;
  std::optional<Expression> packedExtent;  ///< For Float4, the last extent as declared: in values, not bytes.

  bool isOutput() const { return access != Access::Read; }
};

struct Assumption {
  std::string id;
  std::string text;
  std::vector<std::string> requiredFor;
  std::string source = "user";
  bool canValidate = false;
};

struct VerificationSpec {
  std::string reference = "golden";  ///< Or "gpu" or "python_harness".
  std::optional<double> atol;
  std::optional<double> rtol;
  Origin origin;
};

/// A spec as it is written; docs/spec.md describes it. What it leaves out, Binding::missing lists.
struct Spec {
  std::filesystem::path path;
  SourceSpec source;
  LaunchSpec launch;
  std::vector<Symbol> symbols;
  std::vector<TensorSpec> tensors;
  /// What an entry's text means depends on the type that it is bound to, so Binding reads it.
  std::vector<Node> arguments;
  std::vector<Assumption> assumptions;
  VerificationSpec verification;
  std::vector<Diagnostic> warnings;

  std::optional<size_t> findSymbol(std::string_view name) const;
  std::optional<size_t> findTensor(std::string_view name) const;

  /// The index of the symbol, which is added without a value if it is new.
  size_t declareSymbol(std::string_view name, const Origin& origin);
  Expression parseExpression(std::string_view text, const Origin& origin);

  /// Applies the "NAME=VALUE" of a `--set`. Binding refuses a name that nothing uses.
  void set(std::string_view assignment);

  /// Completes `given` from the symbols' definitions, so that those defined by others follow the given values.
  SymbolValues values(SymbolValues given = {}) const;

  /// Throws a BadInput Error for a `/` on the way to a float, where `1 / 8` would silently be 0.
  void requireNoDivision(const Expression& expression) const;
  /// Throws one if the symbol's definition leads back to it.
  void requireNoCycle(size_t symbol) const;

  /// The symbols that shapes depend on, leaving out those that are defined by other symbols.
  std::vector<size_t> shapeSymbols() const;
};

/// Each throws a BadInput Error that names the key and its line.
Spec loadSpec(const std::filesystem::path& path);
Spec parseSpec(std::string_view text, const std::filesystem::path& path = "spec.yaml");
Spec specOf(const Node& document, const std::filesystem::path& path);

}  // namespace rewarp::port
