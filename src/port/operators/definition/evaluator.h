#pragma once

#include "port/operators/definition/declarations.h"
#include "port/operators/definition/value.h"

namespace rewarp::port::operators {

/// Follows a constructor through the part of C++ that definitions are written in: constants, lists, helpers, loops and
/// branches. It touches nothing but its own values, and throws Unreadable at whatever else it meets.
class Evaluator {
 public:
  Evaluator(Cursor& cursor, const Declarations& declarations) : cursor_(cursor), declarations_(declarations) {}

  /// The OpDef that this class's constructor builds.
  Cell construct(const std::string& name);

 private:
  enum class Flow : uint8_t { Next, Break, Continue, Return };

  struct Type {
    std::string name;  ///< Without its namespace and its arguments.
    bool isReference = false;
  };

  /// Opens a scope, and bounds how deep the evaluation goes.
  class Frame {
   public:
    Frame(Evaluator& evaluator, std::shared_ptr<Scope> scope);
    explicit Frame(Evaluator& evaluator) : Frame(evaluator, std::make_shared<Scope>(Scope{evaluator.scope_})) {}
    Frame(const Frame&) = delete;
    Frame& operator=(const Frame&) = delete;
    ~Frame();

   private:
    Evaluator& evaluator_;
    std::shared_ptr<Scope> outer_;
  };

  void spend(Number steps);
  Cell copy(const Cell& cell);
  size_t only(const std::multimap<std::string, size_t>& names, const std::string& name) const;

  Flow statement();
  Flow branch();
  Flow loop();
  Flow choice();
  /// None, and nothing is read, unless a type and a name come next.
  std::optional<Type> declaredType();
  void declare(const Type& type);
  Cell make(const Type& type, Cells arguments, bool hasBraces);
  Cell call(size_t parameters, const std::shared_ptr<Scope>& outer, const Cells& arguments);

  Cell expression();
  bool condition() { return numberOf(expression()) != 0; }
  Cell binary(int least);
  Cell arithmetic(const std::string& sign, const Cell& a, const Cell& b) const;
  Cell unary();
  Cell primary();
  Cell literal();
  Cell lambda();
  Cell named();
  Cell variable(const std::string& name);
  Cell invoke(const Cell& function, const Cells& arguments);
  Cell function(const std::string& name);
  Cell member(const Cell& object, const std::string& name);
  Cell build(const Cell& builder, const std::string& method);
  Cell element(const Cell& container, const Cell& key) const;
  Cells listUpTo(std::string_view closer);
  Cells arguments();
  Number numberOf(const Cell& cell) const;
  bool equal(const Cell& a, const Cell& b) const;

  Cursor& cursor_;
  const Declarations& declarations_;
  std::shared_ptr<Scope> globals_ = std::make_shared<Scope>();
  std::shared_ptr<Scope> scope_ = globals_;
  Cell self_;
  Cell returned_;
  Number steps_ = 0;
  int depth_ = 0;
};

}  // namespace rewarp::port::operators
