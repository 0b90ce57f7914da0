#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <map>

#include "intent/plan/scanner.h"
#include "intent/plan/shape.h"
#include "intent/plan/syntax.h"
#include "intent/plan/text.h"
#include "intent/plan/validate.h"
#include "support/diagnostic.h"

namespace rewarp::intent {
namespace {

using ir::Token;
using Access = TilePlan::Access;
using Part = Flaw::Part;

constexpr int kMaxDepth = 200;
/// Bounds the terms of a product, which brackets would otherwise multiply without end.
constexpr size_t kMaxTerms = 4096;

size_t termCount(const Access& index) {
  size_t count = index.offset.terms().size();
  for (const auto& [axis, stride] : index.strides) count += stride.terms().size();
  return count;
}

Access scaled(Access index, const Size& factor) {
  index.offset = index.offset * factor;
  for (auto& [axis, stride] : index.strides) stride = stride * factor;
  return index;
}

class Parser {
 public:
  Parser(std::string_view text, std::string_view fileName) : in_(text, fileName) {}

  /// Reads the whole text with `rule`.
  template <typename Result>
  Result run(Result (Parser::*rule)()) {
    try {
      Result result = (this->*rule)();
      if (!in_.peek().text.empty()) in_.expected("a statement");
      return result;
    } catch (const Error& error) {
      if (error.diagnostics().front().location.line != 0) throw;
      in_.fail(in_.peek(), error.what());
    }
  }

  TilePlan plan() {
    parameters();
    while (acceptKeyword("size")) quotient();
    while (acceptKeyword("axis")) axis();
    while (atAssignment()) assignment();
    if (const std::optional<Flaw> flaw = findFlaw(plan_)) in_.fail(starts_[flaw->part][flaw->index], flaw->message);
    return plan_;
  }

  Recognition recognition() {
    if (in_.accept("obstacle")) {
      Obstacle obstacle{.reason = in_.string()};
      obstacle.isBudget = in_.accept("budget");
      obstacle.location = location();
      return obstacle;
    }
    Theorem theorem{.plan = plan()};
    in_.expect("theorem");
    theorem.level = in_.accept(syntax::kLevels[0]) ? Level::AllShapes : Level::ThisShape;
    if (theorem.level == Level::ThisShape) in_.expect(syntax::kLevels[1]);
    theorem.isExact = in_.accept("exact");
    in_.expect("error");
    theorem.errorProbability = real<double>();
    while (in_.accept("require")) theorem.guard.conditions.push_back(condition());
    while (in_.peek().text == "reads" || in_.peek().text == "writes") theorem.guard.reaches.push_back(reach());
    while (in_.accept("difference")) {
      Difference& difference = theorem.differences.emplace_back(Difference{in_.string(), in_.string()});
      difference.changesRange = in_.accept("changes_range");
      difference.location = location();
    }
    while (in_.accept("evidence")) theorem.evidence.push_back({in_.string(), location()});
    return theorem;
  }

 private:
  /// What a name stands for. Parameters, the geometry and quotients are all variables of a Size.
  struct Meaning {
    enum class Kind : uint8_t { Variable, Axis, Node } kind;
    uint32_t index;
  };

  bool atAssignment() const { return in_.atName() && (in_.peek(1).text == "=" || in_.peek(1).text == "["); }
  /// No word is reserved, since a kernel's parameter may have any name.
  bool acceptKeyword(std::string_view word) { return !atAssignment() && in_.accept(word); }

  void define(const Token& name, Meaning::Kind kind, size_t index) {
    if (!meanings_.emplace(name.text, Meaning{kind, static_cast<uint32_t>(index)}).second) {
      in_.fail(name, fmt::format("`{}` is already defined", name.text));
    }
  }

  Meaning lookUp(const Token& name) const {
    const auto it = meanings_.find(std::string(name.text));
    if (it == meanings_.end()) in_.fail(name, fmt::format("`{}` is not defined", name.text));
    return it->second;
  }

  uint32_t parameter(const Token& name) const {
    const auto [kind, index] = lookUp(name);
    if (kind != Meaning::Kind::Variable || index >= plan_.parameters.size()) {
      in_.fail(name, fmt::format("`{}` is not a parameter", name.text));
    }
    return index;
  }

  AxisId axisName() {
    const Token name = in_.name();
    const auto [kind, index] = lookUp(name);
    if (kind != Meaning::Kind::Axis) in_.fail(name, fmt::format("`{}` is not an axis", name.text));
    return index;
  }

  /// Defines the next name, and returns it or the string that follows it.
  std::string declare(Part part, Meaning::Kind kind, size_t index) {
    const Token name = starts_[part].emplace_back(in_.name());
    define(name, kind, index);
    return in_.peek().text.starts_with('"') ? in_.string() : std::string(name.text);
  }

  ir::Type type() {
    const std::optional<ir::Type> type = ir::parseType(in_.peek().text);
    if (!type) in_.expected("a type");
    in_.take();
    return *type;
  }

  void parameters() {
    in_.expect("plan");
    in_.expect("(");
    for (bool more = in_.atName(); more; more = in_.accept(",")) {
      std::string name = declare(Part::Parameter, Meaning::Kind::Variable, plan_.parameters.size());
      in_.expect(":");
      plan_.parameters.push_back({std::move(name), type(), in_.accept("*")});
    }
    const std::vector<std::string> names = variableNames(plan_);
    for (size_t i = plan_.parameters.size(); i < names.size(); ++i) {
      define({names[i], in_.peek().line, in_.peek().column}, Meaning::Kind::Variable, i);
    }
    in_.expect(")");
  }

  void quotient() {
    declare(Part::Quotient, Meaning::Kind::Variable,
            plan_.parameters.size() + kQuotientVariable + plan_.quotients.size());
    in_.expect("=");
    const Size dividend = size(&Parser::product);
    in_.expect("/");
    plan_.quotients.push_back({dividend, size(&Parser::factor)});
  }

  void axis() {
    std::string name = declare(Part::Axis, Meaning::Kind::Axis, plan_.axes.size());
    in_.expect("<");
    plan_.axes.push_back({std::move(name), size()});
  }

  void assignment() {
    const Token name = in_.name();
    if (in_.accept("=")) return define(name, Meaning::Kind::Node, expression());
    starts_[Part::Output].push_back(name);
    Access target = access(name);
    in_.expect("=");
    plan_.outputs.push_back({std::move(target), expression()});
  }

  int deeper(int depth) const {
    if (depth == kMaxDepth) in_.fail(in_.peek(), fmt::format("brackets nest over {} deep", kMaxDepth));
    return depth + 1;
  }

  Access factor(int depth) {
    if (in_.accept("-")) return scaled(factor(deeper(depth)), -1);
    if (in_.accept("(")) {
      Access inner = sum(deeper(depth));
      in_.expect(")");
      return inner;
    }
    if (!in_.atName()) return {.offset = static_cast<int64_t>(in_.number(INT64_MAX))};
    const Token name = in_.take();
    const auto [kind, index] = lookUp(name);
    if (kind == Meaning::Kind::Node) in_.fail(name, fmt::format("an index cannot depend on the value `{}`", name.text));
    return kind == Meaning::Kind::Axis ? Access{.strides = {{index, 1}}} : Access{.offset = Size::variable(index)};
  }

  Access product(int depth) {
    Access left = factor(depth);
    while (in_.peek().text == "*") {
      const Token sign = in_.take();
      Access right = factor(depth);
      if (!right.strides.empty()) std::swap(left, right);
      if (!right.strides.empty()) in_.fail(sign, "an index cannot multiply two axes");
      if (termCount(left) * termCount(right) > kMaxTerms) in_.fail(sign, "this product has too many terms");
      left = scaled(std::move(left), right.offset);
    }
    return left;
  }

  Access sum(int depth) {
    Access total = product(depth);
    while (in_.accept("+") || in_.peek().text == "-") {
      const Access term = product(depth);
      total.offset = total.offset + term.offset;
      for (const auto& [axis, stride] : term.strides) total.strides[axis] = total.strides[axis] + stride;
    }
    return total;
  }

  Size size(Access (Parser::*rule)(int) = &Parser::sum) {
    const Token start = in_.peek();
    const Access index = (this->*rule)(0);
    if (!index.strides.empty()) in_.fail(start, "a size cannot depend on an axis");
    return index.offset;
  }

  Access access(const Token& tensor) {
    in_.expect("[");
    Access index = sum(0);
    index.tensor = parameter(tensor);
    in_.expect("]");
    return index;
  }

  /// Notes where a node starts, if it is new.
  NodeId located(const Token& start, NodeId node) {
    if (node >= kMaxNodes) in_.fail(start, fmt::format("a plan has at most {} nodes", kMaxNodes));
    starts_[Part::Node].resize(plan_.nodes.size(), start);
    return node;
  }

  NodeId expression(int depth = 0, int precedence = 1) {
    const Token start = in_.peek();
    NodeId left = located(start, primary(deeper(depth)));
    while (true) {
      const auto* infix = std::ranges::find(syntax::kInfixes, in_.peek().text, &syntax::Infix::sign);
      if (infix == std::end(syntax::kInfixes) || infix->precedence < precedence) return left;
      const Token sign = in_.take();
      const NodeId right = expression(depth, infix->precedence + 1);
      left = located(sign, plan_.map(isFloat(plan_[left].type) ? infix->real : infix->integer, {left, right}));
    }
  }

  NodeId primary(int depth) {
    if (in_.accept("(")) return closed(expression(depth));
    if (!in_.atName()) in_.expected("a value, such as `x[i]` or `f32(1)`");
    if (in_.peek(1).text == "(" || in_.peek(1).text == "<") {
      if (ir::parseType(in_.peek().text)) return closed(constant());
      return closed(in_.accept("reduce") ? fold(depth) : call(depth));
    }
    const Token name = in_.take();
    if (in_.peek().text == "[") return plan_.load(access(name));
    const Meaning meaning = lookUp(name);
    return meaning.kind == Meaning::Kind::Node ? meaning.index : plan_.scalar(parameter(name));
  }

  NodeId closed(NodeId node) {
    in_.expect(")");
    return node;
  }

  template <typename Real>
  Real real() {
    const std::string_view text = in_.peek().text;
    Real value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc() || end != text.end()) in_.expected("a number that its type can hold");
    in_.take();
    return value;
  }

  NodeId constant() {
    const ir::Type of = type();
    in_.expect("(");
    const bool negative = in_.accept("-");
    if (isFloat(of) && (negative || !in_.peek().text.starts_with("0x"))) {
      const double magnitude = of == ir::Type::F32 ? real<float>() : real<double>();
      return plan_.real(of, negative ? -magnitude : magnitude);
    }
    const uint64_t magnitude = in_.number(negative ? allOnes(of) / 2 + 1 : allOnes(of));
    return plan_.constant(of, (negative ? -magnitude : magnitude) & allOnes(of));
  }

  ir::Opcode opcode() {
    const std::optional<ir::Opcode> opcode = ir::parseOpcode(in_.peek().text);
    if (!opcode || !has(*opcode, ir::Pure)) in_.expected("an arithmetic op, such as `fadd` or `exp`");
    in_.take();
    return *opcode;
  }

  NodeId fold(int depth) {
    in_.expect("(");
    const ir::Opcode op = opcode();
    in_.expect(",");
    const AxisId along = axisName();
    const std::optional<AxisId> upTo = in_.accept("<=") ? std::optional(axisName()) : std::nullopt;
    in_.expect(",");
    return plan_.reduce(op, along, expression(depth), upTo);
  }

  NodeId call(int depth) {
    const ir::Opcode op = opcode();
    std::optional<ir::Type> result;
    if (infoOf(op).result == "U") {
      in_.expect("<");
      result = type();
      in_.expect(">");
    }
    in_.expect("(");
    std::vector<NodeId> operands{expression(depth)};
    while (in_.accept(",")) operands.push_back(expression(depth));
    return plan_.map(op, std::move(operands), result);
  }

  Guard::Condition condition() {
    using enum Guard::Condition::Kind;
    const Size left = size();
    if (in_.accept("==")) return {left - size(), Zero};
    if (in_.accept("<=")) return {size() - left, NotNegative};
    in_.expect(">=");
    return {left - size(), NotNegative};
  }

  Guard::Reach reach() {
    Guard::Reach reach{.isWritten = in_.take().text == "writes"};
    reach.tensor = parameter(in_.name());
    in_.expect("from");
    reach.begin = size();
    in_.expect("to");
    reach.end = size();
    in_.expect("align");
    const Token start = in_.peek();
    reach.alignment = in_.number(UINT32_MAX);
    if (reach.alignment == 0) in_.fail(start, "an alignment cannot be 0");
    return reach;
  }

  ir::Location location() {
    ir::Location location;
    if (!in_.accept("at")) return location;
    location.file = in_.number(UINT32_MAX);
    in_.expect(":");
    location.line = in_.number(UINT32_MAX);
    in_.expect(":");
    location.column = in_.number(UINT32_MAX);
    return location;
  }

  Scanner in_;
  TilePlan plan_;
  std::map<std::string, Meaning> meanings_;
  std::map<Part, std::vector<Token>> starts_;
};

}  // namespace

TilePlan parsePlan(std::string_view text, std::string_view fileName) {
  return Parser(text, fileName).run(&Parser::plan);
}

Recognition parseRecognition(std::string_view text, std::string_view fileName) {
  return Parser(text, fileName).run(&Parser::recognition);
}

}  // namespace rewarp::intent
