#include "ir/opcode.h"

namespace rewarp::ir {

std::optional<Opcode> parseOpcode(std::string_view name) {
  for (size_t i = 0; i < std::size(kOpTable); ++i) {
    if (kOpTable[i].name == name) return static_cast<Opcode>(i);
  }
  return std::nullopt;
}

bool belongsTo(Type type, TypeClass typeClass) {
  switch (typeClass) {
    case TypeClass::None: return false;
    case TypeClass::Any: return true;
    case TypeClass::Storable: return type != Type::I1;
    case TypeClass::Exact: return !isFloat(type);
    case TypeClass::Logical: return isInteger(type);
    case TypeClass::Integer: return isInteger(type) && type != Type::I1;
    case TypeClass::Word: return type == Type::I32 || type == Type::I64;
    case TypeClass::Float: return isFloat(type);
    case TypeClass::Wide: return type == Type::F32 || type == Type::F64;
  }
  return false;
}

std::optional<Type> fixedType(char letter) {
  switch (letter) {
    case 'b': return Type::I1;
    case 'w': return Type::I32;
    case 'l': return Type::I64;
    case 'p': return Type::Ptr;
    default: return std::nullopt;
  }
}

}  // namespace rewarp::ir
