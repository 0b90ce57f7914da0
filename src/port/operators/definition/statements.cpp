// The evaluator's statements, declarations and calls.

#include <fmt/core.h>

#include <utility>

#include "port/operators/definition/evaluator.h"

namespace rewarp::port::operators {
namespace {

using Kind = Value::Kind;

constexpr int kDeepest = 100;
constexpr Number kMostSteps = 500'000;

}  // namespace

Evaluator::Frame::Frame(Evaluator& evaluator, std::shared_ptr<Scope> scope) : evaluator_(evaluator) {
  evaluator.spend(1);
  if (evaluator.depth_ == kDeepest) evaluator.cursor_.fail("it is nested too deeply");
  ++evaluator.depth_;
  outer_ = std::exchange(evaluator.scope_, std::move(scope));
}

Evaluator::Frame::~Frame() {
  --evaluator_.depth_;
  evaluator_.scope_ = std::move(outer_);
}

void Evaluator::spend(Number steps) {
  steps_ += steps;
  if (steps < 0 || steps_ > kMostSteps) cursor_.fail("it takes too many steps");
}

Cell Evaluator::copy(const Cell& cell) {
  const Frame frame(*this, scope_);
  spend(static_cast<Number>(cell->text.size() + cell->name.size()) / 64);
  Cell result = cellOf(*cell);
  for (Cell& item : result->items) item = copy(item);
  return result;
}

size_t Evaluator::only(const std::multimap<std::string, size_t>& names, const std::string& name) const {
  if (!names.contains(name)) cursor_.fail(fmt::format("`{:.60}` has no definition that can be read", name));
  if (names.count(name) > 1) cursor_.fail(fmt::format("`{:.60}` is defined more than once", name));
  return names.find(name)->second;
}

Cell Evaluator::construct(const std::string& name) {
  const size_t parameters = cursor_.position = only(declarations_.functions, name);
  cursor_.skip();
  cursor_.expect(":");
  if (cursor_.accept("ops")) cursor_.expect("::");
  if (!cursor_.accept("OpDef")) cursor_.fail("the class does not derive from OpDef itself");
  cursor_.skip();
  cursor_.expect("{");
  self_ = cellOf({.kind = Kind::Builder, .text = "OpDef"});
  call(parameters, globals_, {cellOf({.kind = Kind::Text, .text = name})});
  return self_;
}

Cell Evaluator::call(size_t parameters, const std::shared_ptr<Scope>& outer, const Cells& arguments) {
  const Frame frame(*this, std::make_shared<Scope>(Scope{outer}));
  const size_t caller = std::exchange(cursor_.position, parameters);
  cursor_.expect("(");
  if (cursor_.at(")", 1)) cursor_.accept("void");
  for (size_t i = 0; !cursor_.accept(")"); ++i) {
    const std::optional<Type> type = declaredType();
    if (!type) cursor_.unexpected();
    const std::string& name = cursor_.next().text;
    Cell value = cursor_.accept("=") ? expression() : nullptr;
    if (i < arguments.size()) value = arguments[i];
    if (!value) cursor_.fail("a call lacks an argument");
    scope_->names[name] = type->isReference ? value : copy(value);
    cursor_.accept(",");
  }
  cursor_.skipTo({"{"});
  Cell result = statement() == Flow::Return ? returned_ : cellOf({});
  cursor_.position = caller;
  return result;
}

std::optional<Evaluator::Type> Evaluator::declaredType() {
  const size_t start = cursor_.position;
  const auto isWord = [&] { return cursor_.peek().kind == Token::Kind::Word; };
  Type type;
  while (cursor_.atAny({"static", "const", "constexpr", "inline", "::"})) cursor_.next();
  while (isWord()) {
    type.name = cursor_.next().text;
    cursor_.skipTemplateArguments();
    if (!cursor_.accept("::") && !cursor_.atAny({"int", "long"})) break;
  }
  while (cursor_.atAny({"const", "*", "&", "&&"})) type.isReference |= cursor_.next().text != "const";
  if (!type.name.empty() && isWord()) return type;
  cursor_.position = start;
  return std::nullopt;
}

Cell Evaluator::make(const Type& type, Cells arguments, bool hasBraces) {
  if (type.name == "OpAICoreConfig" && (arguments.empty() || arguments[0]->kind == Kind::Text)) {
    return cellOf({.kind = Kind::Builder, .text = type.name});
  }
  const bool isMap = type.name == "map" || type.name == "unordered_map";
  const bool isList = type.name == "vector" || type.name == "array" || type.name == "initializer_list";
  if ((isMap || isList) && (hasBraces || arguments.empty())) {
    return copy(cellOf({.kind = isMap ? Kind::Map : Kind::List, .items = std::move(arguments)}));
  }
  if (type.name == "vector" && arguments.size() == 2 && arguments[0]->kind == Kind::Integer) {
    spend(arguments[0]->number);
    return copy(cellOf({.kind = Kind::List, .items = Cells(static_cast<size_t>(arguments[0]->number), arguments[1])}));
  }
  if (arguments.size() != 1 || (isList && arguments[0]->kind != Kind::List)) {
    cursor_.fail(fmt::format("this way to make a `{:.60}` is not understood", type.name));
  }
  if (type.isReference) return arguments[0];
  Cell value = copy(arguments[0]);
  if (value->isNumber() && (type.name == "float" || type.name == "double")) value->kind = Kind::Real;
  if (value->kind == Kind::Real && type.name.find("int") != std::string::npos) cursor_.fail("it rounds a number");
  return value;
}

void Evaluator::declare(const Type& type) {
  do {
    const std::string& name = cursor_.next().text;
    const bool isArray = cursor_.at("[");
    if (isArray) cursor_.skip();
    const bool isAssigned = cursor_.accept("=");
    const bool hasBraces = cursor_.accept("{");
    Cells values = hasBraces         ? listUpTo("}")
                   : isAssigned      ? Cells{expression()}
                   : cursor_.at("(") ? arguments()
                                     : Cells{};
    scope_->names[name] = make(isArray ? Type{"array"} : type, std::move(values), hasBraces);
  } while (cursor_.accept(","));
  cursor_.expect(";");
}

Evaluator::Flow Evaluator::statement() {
  spend(1);
  if (cursor_.accept("{")) {
    const Frame frame(*this);
    Flow flow = Flow::Next;
    while (flow == Flow::Next && !cursor_.at("}")) flow = statement();
    cursor_.skipTo({"}"});
    cursor_.next();
    return flow;
  }
  if (cursor_.accept("if")) return branch();
  if (cursor_.accept("for")) return loop();
  if (cursor_.accept("switch")) return choice();
  Flow flow = Flow::Next;
  if (cursor_.accept("return")) {
    returned_ = cursor_.at(";") ? cellOf({}) : expression();
    flow = Flow::Return;
  } else if (cursor_.atAny({"break", "continue"})) {
    flow = cursor_.next().text == "break" ? Flow::Break : Flow::Continue;
  } else if (cursor_.atAny({"using", "static_assert"})) {
    cursor_.skipTo({";"});
  } else if (const std::optional<Type> type = declaredType()) {
    declare(*type);
    return flow;
  } else if (!cursor_.at(";")) {
    expression();
  }
  cursor_.expect(";");
  return flow;
}

Evaluator::Flow Evaluator::branch() {
  const Frame frame(*this);
  cursor_.expect("(");
  const bool holds = condition();
  cursor_.expect(")");
  if (!holds) {
    cursor_.skipStatement();
    return cursor_.accept("else") ? statement() : Flow::Next;
  }
  const Flow flow = statement();
  if (cursor_.accept("else")) cursor_.skipStatement();
  return flow;
}

Evaluator::Flow Evaluator::loop() {
  const Frame frame(*this);
  const size_t head = cursor_.position;
  cursor_.skip();
  const size_t body = cursor_.position;
  Flow flow = Flow::Next;
  const auto goesOn = [&] {
    cursor_.position = body;
    flow = statement();
    return flow == Flow::Next || flow == Flow::Continue;
  };
  cursor_.position = head + 1;
  if (const std::optional<Type> type = declaredType(); type && cursor_.at(":", 1)) {
    const std::string& name = cursor_.next().text;
    cursor_.next();
    const Cell list = expression();
    if (list->kind != Kind::List) cursor_.fail("it loops over something other than a list");
    for (const Cell& item : Cells(list->items)) {
      scope_->names[name] = type->isReference ? item : copy(item);
      if (!goesOn()) break;
    }
  } else {
    cursor_.position = head + 1;
    statement();
    for (const size_t test = cursor_.position; condition(); cursor_.position = test) {
      cursor_.expect(";");
      const size_t step = cursor_.position;
      if (!goesOn()) break;
      cursor_.position = step;
      listUpTo(")");
    }
  }
  cursor_.position = body;
  cursor_.skipStatement();
  return flow == Flow::Return ? flow : Flow::Next;
}

Evaluator::Flow Evaluator::choice() {
  const Frame frame(*this);
  const Cell chosen = primary();
  cursor_.expect("{");
  std::optional<size_t> start;
  while (!cursor_.at("}")) {
    if (cursor_.accept("case")) {
      if (equal(expression(), chosen)) start = cursor_.position + 1;
    } else if (cursor_.accept("default")) {
      start = start.value_or(cursor_.position + 1);
    } else {
      cursor_.skipStatement();
      continue;
    }
    cursor_.expect(":");
  }
  const size_t end = cursor_.position;
  Flow flow = Flow::Next;
  for (cursor_.position = start.value_or(end); flow == Flow::Next && cursor_.position < end;) {
    if (cursor_.atAny({"case", "default"})) {
      cursor_.skipTo({":"});
      cursor_.next();
    } else {
      flow = statement();
    }
  }
  cursor_.position = end + 1;
  return flow == Flow::Break ? Flow::Next : flow;
}

}  // namespace rewarp::port::operators
