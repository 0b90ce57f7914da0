#pragma once

#include <set>
#include <string>
#include <unordered_map>

#include "backend/portable/shader.h"
#include "backend/portable/statements.h"

namespace rewarp::source {

/// Prints a Shader's statements in a language like C. A subclass is a dialect, and adds what goes around them.
/// A pure op whose value is used once, nearby, becomes part of that expression.
class Printer {
 public:
  virtual ~Printer() = default;

 protected:
  explicit Printer(portable::Shader& shader);

  /// Indented by one level.
  std::string printBody();

  virtual std::string literal(ir::Type type, uint64_t bits) = 0;
  /// For an op with no result, a statement without its last semicolon.
  virtual std::string expression(const ir::Op& op) = 0;
  /// What comes before the `=`, or for a variable perhaps before the semicolon.
  virtual std::string declaration(ir::Value value, const std::string& name, bool isVariable) = 0;
  /// The text of `from`, with the type of `to`.
  virtual std::string converted(ir::Value from, ir::Value /*to*/) { return text(from); }

  struct Syntax {
    std::string_view loop, once, afterOnce;
    bool onceNeedsBreak = false;
  };
  virtual Syntax syntax() const = 0;

  std::string text(ir::Value value);
  /// In brackets, unless it binds as tightly as a name does.
  std::string grouped(ir::Value value);
  /// The op that gives `value`, if that has no name.
  const ir::Op* inlined(ir::Value value) const;
  /// Puts the op's operands in place of {a}, {b} and {c}, grouped, and of {A}, {B} and {C}, as they are.
  std::string fill(std::string_view pattern, const ir::Op& op);
  /// The pattern of an op that is written alike in all dialects, where integers are unsigned; empty for any other.
  static std::string_view commonPattern(ir::Opcode opcode);

  /// The letters and digits of a user's name, with `_` for the rest.
  static std::string plain(std::string_view name);
  /// A new name made from that. It ends with `_`, as no keyword or built-in does.
  std::string identifier(std::string_view name);
  void setName(ir::Value value, std::string name) { names_[value] = std::move(name); }

  portable::Shader& shader_;
  const ir::Kernel& kernel_;

 private:
  void chooseInlined(const ir::Region& region, ir::OpId loop);
  bool reads(ir::Value value, ir::Value variable) const;
  const std::string& newName(ir::Value value);
  void line(std::string_view text);
  void noteLine(ir::OpId id);
  void print(const std::vector<portable::Statement>& statements);
  void print(const portable::Statement& statement);
  void printNested(const std::vector<portable::Statement>& statements);
  void printBranch(const portable::Statement& branch);
  void printMoves(const std::vector<portable::Statement::Move>& moves);

  struct Use {
    uint32_t count = 0;
    uint32_t size = 0;  ///< Of its expression, in ops; 0 if it has a name.
    ir::OpId loop;      ///< The innermost around its last use.
    bool isInlined = false;
  };

  std::vector<portable::Statement> statements_;
  std::vector<Use> uses_;
  std::unordered_map<ir::Value, std::string> names_;
  std::set<std::string> identifiers_;
  std::string out_;
  uint32_t named_ = 0;
  uint32_t depth_ = 1;
  ir::Location location_;
};

}  // namespace rewarp::source
