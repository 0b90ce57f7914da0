// The evaluator's expressions, and what it knows of the standard library and of CANN's builders.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "port/operators/definition/evaluator.h"

namespace rewarp::port::operators {
namespace {

using Kind = Value::Kind;

bool isAmong(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name) != 0;
}

Cell integer(Number number) { return cellOf({.kind = Kind::Integer, .number = number}); }
Cell truth(bool holds) { return integer(holds ? 1 : 0); }

int precedenceOf(const Cursor& cursor) {
  if (cursor.peek().kind != Token::Kind::Sign) return 0;
  if (cursor.atAny({"||", "&&"})) return cursor.at("||") ? 1 : 2;
  if (cursor.atAny({"==", "!="})) return 3;
  if (cursor.atAny({"<", "<=", ">", ">="})) return 4;
  return cursor.atAny({"+", "-"}) ? 5 : cursor.atAny({"*", "/"}) ? 6 : 0;
}

bool isSymbol(std::string_view name) {
  return name.starts_with("DT_") || name.starts_with("FORMAT_") ||
         isAmong(name, {"REQUIRED", "OPTIONAL", "DYNAMIC", "VIRTUAL", "ALL", "DTYPE", "FORMAT", "SHAPE", "FLT_MAX",
                        "FLT_MIN", "INT_MAX", "INT32_MAX", "INT64_MAX", "INT64_MIN", "INFINITY"});
}

}  // namespace

Number Evaluator::numberOf(const Cell& cell) const {
  if (!cell->isNumber()) cursor_.fail("it computes with something that is not a known number");
  return cell->number;
}

bool Evaluator::equal(const Cell& a, const Cell& b) const {
  if (a->kind == b->kind && (a->kind == Kind::Text || a->kind == Kind::Symbol)) return a->text == b->text;
  return numberOf(a) == numberOf(b);
}

Cells Evaluator::listUpTo(std::string_view closer) {
  Cells items;
  while (!cursor_.accept(closer)) {
    items.push_back(expression());
    if (!cursor_.at(closer)) cursor_.expect(",");
  }
  return items;
}

Cells Evaluator::arguments() {
  cursor_.expect("(");
  return listUpTo(")");
}

Cell Evaluator::expression() {
  const Frame frame(*this, scope_);
  Cell target = binary(1);
  if (!cursor_.atAny({"=", "+=", "-=", "*="})) return target;
  const std::string& sign = cursor_.next().text;
  const Cell value = expression();
  *target = *(sign == "=" ? copy(value) : arithmetic(sign.substr(0, 1), target, value));
  return target;
}

Cell Evaluator::binary(int least) {
  Cell left = unary();
  for (int precedence = 0; (precedence = precedenceOf(cursor_)) >= least;) {
    const std::string& sign = cursor_.next().text;
    if (sign != "||" && sign != "&&") {
      left = arithmetic(sign, left, binary(precedence + 1));
    } else if ((numberOf(left) != 0) == (sign == "||")) {
      cursor_.skipTo({"||", "?", ":", ",", ";", ")", "]", "}"});
      left = truth(sign == "||");
    } else {
      left = truth(numberOf(binary(precedence + 1)) != 0);
    }
  }
  return left;
}

Cell Evaluator::arithmetic(const std::string& sign, const Cell& a, const Cell& b) const {
  if (sign == "==" || sign == "!=") return truth(equal(a, b) == (sign == "=="));
  const Number x = numberOf(a);
  const Number y = numberOf(b);
  if (sign[0] == '<' || sign[0] == '>') return truth(x == y ? sign.ends_with('=') : (x < y) == (sign[0] == '<'));
  const Number result = sign == "+" ? x + y : sign == "-" ? x - y : sign == "*" ? x * y : x / y;
  if (a->kind == Kind::Real || b->kind == Kind::Real) return cellOf({.kind = Kind::Real, .number = result});
  if (!toInteger(std::trunc(result))) cursor_.fail("an integer overflows, or is divided by zero");
  return integer(std::trunc(result));
}

Cell Evaluator::unary() {
  const Frame frame(*this, scope_);
  if (cursor_.accept("*") || cursor_.accept("&")) return unary();
  if (cursor_.accept("!")) return truth(numberOf(unary()) == 0);
  if (cursor_.accept("-")) {
    const Cell value = unary();
    if (value->kind == Kind::Symbol) return cellOf({.kind = Kind::Symbol, .text = "-" + value->text});
    return arithmetic("-", integer(0), value);
  }
  const auto step = [&](const Cell& cell, const std::string& sign) {
    *cell = *arithmetic(sign.substr(1), cell, integer(1));
    return cell;
  };
  if (cursor_.atAny({"++", "--"})) {
    const std::string& sign = cursor_.next().text;
    return step(unary(), sign);
  }
  for (Cell value = primary();;) {
    if (cursor_.accept(".") || cursor_.accept("->")) {
      value = member(value, cursor_.next().text);
    } else if (cursor_.accept("[")) {
      value = element(value, expression());
      cursor_.expect("]");
    } else if (cursor_.at("(")) {
      value = invoke(value, arguments());
    } else if (cursor_.atAny({"++", "--"})) {
      step(std::exchange(value, copy(value)), cursor_.next().text);
    } else {
      return value;
    }
  }
}

Cell Evaluator::primary() {
  if (cursor_.accept("{")) return cellOf({.kind = Kind::List, .items = listUpTo("}")});
  if (cursor_.accept("[")) return lambda();
  if (cursor_.accept("(")) {
    Cell value = expression();
    cursor_.expect(")");
    return value;
  }
  return cursor_.accept("::") || cursor_.peek().kind == Token::Kind::Word ? named() : literal();
}

Cell Evaluator::literal() {
  if (cursor_.peek().kind == Token::Kind::Text) {
    Cell text = cellOf({.kind = Kind::Text});
    while (cursor_.peek().kind == Token::Kind::Text) text->text += cursor_.next().text;
    return text;
  }
  std::string digits = cursor_.peek().kind == Token::Kind::Number ? cursor_.peek().text : "";
  std::erase(digits, '\'');
  const bool isReal = !digits.starts_with("0x") && digits.find_first_of(".eE") != std::string::npos;
  digits.erase(digits.find_last_not_of(isReal ? "fFlL" : "uUlL") + 1);
  const bool isOctal = !isReal && digits.size() > 1 && digits[0] == '0' && digits[1] != 'x';
  const std::optional<Number> number = parseNumber(digits);
  if (!number || isOctal) cursor_.unexpected();
  cursor_.next();
  return cellOf({.kind = isReal ? Kind::Real : Kind::Integer, .number = *number});
}

Cell Evaluator::lambda() {
  while (!cursor_.accept("]")) {
    if (!cursor_.accept("this") && !cursor_.accept("&")) cursor_.fail("a lambda captures by value");
    cursor_.skipTo({",", "]"});
    cursor_.accept(",");
  }
  Cell value = cellOf({.kind = Kind::Lambda, .number = static_cast<Number>(cursor_.position), .scope = scope_});
  cursor_.skipTo({"{"});
  cursor_.skip();
  return value;
}

Cell Evaluator::invoke(const Cell& function, const Cells& arguments) {
  const std::shared_ptr<Scope> scope = function->scope.lock();
  if (function->kind != Kind::Lambda || !scope) cursor_.fail("it calls something that is not a known function");
  return call(static_cast<size_t>(function->number), scope, arguments);
}

Cell Evaluator::named() {
  std::string name = cursor_.next().text;
  const bool isOfCann = name == "ge";
  while (cursor_.accept("::")) name = cursor_.next().text;
  if (isOfCann && isSymbol(name)) return cellOf({.kind = Kind::Symbol, .text = name});
  if (name == "this") return self_;
  if (name == "true" || name == "false") return truth(name == "true");
  for (const Scope* scope = scope_.get(); scope != nullptr; scope = scope->parent.get()) {
    if (const auto found = scope->names.find(name); found != scope->names.end()) return found->second;
  }
  if (name == "static_cast") {
    const Type type{cursor_.peek(1).text};
    cursor_.skipTemplateArguments();
    return make(type, arguments(), false);
  }
  if (isAmong(name, {"vector", "initializer_list", "OpAICoreConfig", "int64_t", "float"})) {
    cursor_.skipTemplateArguments();
    const bool hasBraces = cursor_.accept("{");
    return make({name}, hasBraces ? listUpTo("}") : arguments(), hasBraces);
  }
  const bool isCall =
      cursor_.at("(") && (declarations_.functions.contains(name) || !declarations_.variables.contains(name));
  return isCall ? function(name) : variable(name);
}

Cell Evaluator::variable(const std::string& name) {
  if (isSymbol(name) && !declarations_.variables.contains(name)) return cellOf({.kind = Kind::Symbol, .text = name});
  const Frame frame(*this, globals_);
  const size_t user = std::exchange(cursor_.position, only(declarations_.variables, name));
  const std::optional<Type> type = declaredType();
  if (!type || !cursor_.at(name)) cursor_.unexpected();
  declare(*type);
  cursor_.position = user;
  return globals_->names.at(name);
}

Cell Evaluator::function(const std::string& name) {
  if (!declarations_.functions.contains(name)) {
    if (isAmong(name, {"Input", "Output", "Attr", "AICore", "AICPU"})) return build(self_, name);
    if (name == "for_each") {
      const Cells all = arguments();
      if (all.size() != 3 || all[0]->kind != Kind::Begin || all[1]->kind != Kind::End || all[0]->items != all[1]->items)
        cursor_.fail("for_each is not over one whole list");
      for (const Cell& item : Cells(all[0]->items[0]->items)) invoke(all[2], {item});
      return all[2];
    }
    if (name == "strcmp") {
      const Cells all = arguments();
      if (all.size() != 2 || all[0]->kind != Kind::Text || all[1]->kind != Kind::Text) cursor_.unexpected();
      return integer(all[0]->text.compare(all[1]->text));
    }
  }
  const size_t parameters = only(declarations_.functions, name);
  return call(parameters, globals_, arguments());
}

Cell Evaluator::element(const Cell& container, const Cell& key) const {
  const Cells& items = container->items;
  if (container->kind == Kind::List && numberOf(key) >= 0 && key->number < static_cast<Number>(items.size())) {
    return items[static_cast<size_t>(key->number)];
  }
  for (const Cell& pair : items) {
    if (container->kind == Kind::Map && pair->items.size() == 2 && equal(pair->items[0], key)) return pair->items[1];
  }
  cursor_.fail("it uses an element that is not known to exist");
}

Cell Evaluator::member(const Cell& object, const std::string& name) {
  if (object->kind == Kind::Builder) {
    return object == self_ && declarations_.functions.contains(name) ? function(name) : build(object, name);
  }
  const bool isList = object->kind == Kind::List;
  if (isList && name == "second" && object->items.size() == 2) return object->items[1];
  const Cells all = cursor_.at("(") ? arguments() : Cells(2);
  if (all.empty()) {
    if (object->kind == Kind::Text && name == "c_str") return object;
    if (isList && name == "size") return integer(object->items.size());
    if (isList && isAmong(name, {"begin", "cbegin", "end", "cend"})) {
      return cellOf({.kind = name.ends_with("end") ? Kind::End : Kind::Begin, .items = {object}});
    }
  } else if (all.size() == 1) {
    if (name == "at") return element(object, all[0]);
    if (name == "find") return cellOf({.kind = Kind::List, .items = {all[0], element(object, all[0])}});
    if (isList && name == "reserve") return cellOf({});
    if (isList && isAmong(name, {"push_back", "emplace_back"})) return object->items.emplace_back(copy(all[0]));
  }
  cursor_.fail(fmt::format("the member `{:.60}` is not understood", name));
}

Cell Evaluator::build(const Cell& builder, const std::string& method) {
  if (!cursor_.at("(")) cursor_.unexpected();
  if (isAmong(method, {"Input", "Output", "Attr", "AICore", "AICPU", "AddConfig"})) {
    const Cells all = arguments();
    if (!method.starts_with("AI") && (all.empty() || all[0]->kind != Kind::Text)) cursor_.fail("a name is not text");
    const std::string name = all.empty() ? "" : all[0]->text;
    auto made =
        std::ranges::find_if(builder->items, [&](const Cell& it) { return it->text == method && it->name == name; });
    if (made == builder->items.end()) {
      made = builder->items.insert(made, cellOf({.kind = Kind::Builder, .text = method, .name = name}));
    }
    if (method != "AddConfig") return *made;
    if (all.size() > 1 && all[1]->text != "OpAICoreConfig") cursor_.fail("a chip's configuration is not understood");
    (*made)->items = all.size() > 1 ? copy(all[1])->items : Cells{};
    return builder;
  }
  // The others concern tiling, shapes and the build, and their arguments are often functions from elsewhere.
  const bool isDeclaration = isAmong(builder->text, {"Input", "Output", "Attr"});
  if (!isDeclaration || isAmong(method, {"UnknownShapeFormat", "AutoContiguous", "IgnoreContiguous", "ValueDepend",
                                         "Scalar", "ScalarList", "Version", "InitValue", "OutputShapeDependOnCompute",
                                         "Comment", "DataTypeForBinQuery", "FormatForBinQuery"})) {
    cursor_.skip();
  } else {
    Cells all = copy(cellOf({.items = arguments()}))->items;
    builder->calls[method] = std::move(all);
  }
  return builder;
}

}  // namespace rewarp::port::operators
