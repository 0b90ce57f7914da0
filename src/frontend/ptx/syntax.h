#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "frontend/ptx/type.h"

/// PTX as it is written. The parser knows no instruction, and resolves no name.
namespace rewarp::ptx::syntax {

struct Position {
  uint32_t line = 0;
  uint32_t column = 0;
};

/// These throw an Error that names no file yet.
[[noreturn]] void malformed(Position position, std::string message);
[[noreturn]] void unsupported(Position position, const std::string& what);

struct Operand {
  enum class Kind : uint8_t {
    Name,     ///< `%r1`, `%tid.x`, `!p`, `table+8`; `_` discards a result.
    Integer,  ///< A constant expression's value.
    Single,   ///< `0f3F800000`
    Double,   ///< `0d3FF0000000000000`, `1.0`
    Address,  ///< `[a+4]`: the sum of the elements, which are names and integers.
    Vector,   ///< `{a, b}`
    List,     ///< `(a, b)`
    Pair,     ///< `a|b`
  };

  Kind kind = Kind::Name;
  Position position;
  std::string name;
  std::string selector;  ///< What follows a name's dot.
  uint64_t bits = 0;     ///< Of a number, or the offset from a name.
  bool isNegated = false;
  bool isGeneric = false;  ///< `generic(name)`, in an initialiser.
  std::vector<Operand> elements;
};

struct Instruction {
  Position position;
  std::optional<Operand> guard;
  std::string opcode;
  std::vector<std::string> modifiers;  ///< Without their dots.
  std::vector<Operand> operands;
};

struct Variable {
  Position position;
  std::string name;
  Space space = Space::Register;
  Type type;
  uint32_t vectorWidth = 1;
  uint32_t alignment = 1;
  bool isExternal = false;
  bool isPointer = false;  ///< A parameter with `.ptr`.
  bool isArray = false;
  uint64_t count = 1;                       ///< Of scalars.
  std::optional<uint64_t> range;            ///< `%r<8>` declares %r0 to %r7.
  std::map<uint64_t, Operand> initializer;  ///< By the scalar's index.

  uint64_t size() const { return count * type.size(); }
};

struct Label {
  Position position;
  std::string name;
  std::vector<Operand> targets;  ///< Of `.branchtargets`.
};

/// Braces are statements of their own, since one `asm` may open a scope that another closes.
struct OpenScope {};
struct CloseScope {};

/// `.loc`
struct SourceLine {
  uint64_t file = 0;
  Position position;
};

using Statement = std::variant<Instruction, Variable, Label, OpenScope, CloseScope, SourceLine>;

struct Function {
  Position position;
  std::string name;
  bool isKernel = false;
  std::vector<Variable> results;
  std::vector<Variable> parameters;
  uint64_t maxThreads = 0;
  std::optional<std::vector<Statement>> body;
};

struct Module {
  std::vector<Variable> variables;
  std::vector<Function> functions;
  std::map<uint64_t, std::string> files;
};

}  // namespace rewarp::ptx::syntax
