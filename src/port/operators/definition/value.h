#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "port/spec/number.h"

namespace rewarp::port::operators {

struct Value;
using Cell = std::shared_ptr<Value>;
using Cells = std::vector<Cell>;

struct Scope {
  std::shared_ptr<Scope> parent;
  std::map<std::string, Cell> names;
};

/// What an expression of a definition gives.
struct Value {
  enum class Kind : uint8_t {
    Nothing,
    Integer,
    Real,
    Text,
    Symbol,  ///< An enumerator or a constant of CANN's headers, which a source does not have.
    List,
    Map,  ///< Its items are pairs.
    Begin,
    End,     ///< These two iterate over their one item.
    Lambda,  ///< `number` is the position of its parameters.
    /// One of CANN's builders. `text` is its class or the method that made it, and its items are those that it made.
    Builder,
  };

  Kind kind = Kind::Nothing;
  Number number = 0;
  std::string text;
  Cells items;
  std::string name;                    ///< A builder's.
  std::map<std::string, Cells> calls;  ///< The last arguments of each of a builder's methods.
  std::weak_ptr<Scope> scope;          ///< A lambda's.

  bool isNumber() const { return kind == Kind::Integer || kind == Kind::Real; }
};

inline Cell cellOf(Value value) { return std::make_shared<Value>(std::move(value)); }

}  // namespace rewarp::port::operators
