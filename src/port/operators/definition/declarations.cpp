#include "port/operators/definition/declarations.h"

namespace rewarp::port::operators {
namespace {

void addDeclaration(Cursor& cursor, Declarations& found) {
  const size_t start = cursor.position;
  std::string name;
  while (!cursor.atAny({"(", "=", "{", "[", ";", "}"})) {
    if (!cursor.skipTemplateArguments()) name = cursor.next().text;
  }
  const size_t parameters = cursor.position;
  if (cursor.at("(")) {
    cursor.skipTo({"{", ";", "}"});
    if (cursor.at("{")) {
      found.functions.emplace(name, parameters);
      return cursor.skip();
    }
  }
  found.variables.emplace(name, start);
  cursor.skipTo({";", "}"});
}

}  // namespace

Declarations findDeclarations(Cursor& cursor) {
  Declarations found;
  while (!cursor.atEnd()) {
    if (cursor.atAny({"}", ";", ":", "public", "private", "protected", kConditional})) {
      cursor.skip();
    } else if (cursor.accept("template")) {
      cursor.skipTemplateArguments();
    } else if (cursor.atAny({"namespace", "class", "struct", "using"}) || (cursor.at("extern") && cursor.at("{", 2))) {
      cursor.skipTo({"{", ";"});
      cursor.next();
    } else if (cursor.accept("OP_ADD")) {
      found.registered.push_back(cursor.peek(1).text);
      cursor.skip();
    } else {
      addDeclaration(cursor, found);
    }
  }
  return found;
}

}  // namespace rewarp::port::operators
