#include "backend/source/printer.h"

#include <fmt/core.h>

#include <algorithm>

#include "support/strings.h"

namespace rewarp::source {

using ir::Opcode;
using ir::Value;
using portable::Statement;
using Kind = Statement::Kind;

namespace {

constexpr uint32_t kMostOpsInExpression = 5;
constexpr size_t kLongestIdentifier = 48;

}  // namespace

Printer::Printer(portable::Shader& shader)
    : shader_(shader),
      kernel_(shader.kernel),
      statements_(portable::toStatements(shader.kernel)),
      uses_(kernel_.valueCount()) {
  const auto count = [&](const auto& self, const ir::Region& region, ir::OpId loop) -> void {
    for (const ir::OpId id : region.ops) {
      for (const Value operand : kernel_[id].operands) uses_[operand.index] = {uses_[operand.index].count + 1, 0, loop};
      for (const ir::Region& nested : kernel_[id].regions)
        self(self, nested, kernel_[id].opcode == Opcode::Loop ? id : loop);
    }
  };
  count(count, kernel_.body, {});
  chooseInlined(kernel_.body, {});
}

void Printer::chooseInlined(const ir::Region& region, ir::OpId loop) {
  for (const ir::OpId id : region.ops) {
    const ir::Op& op = kernel_[id];
    for (const ir::Region& nested : op.regions) chooseInlined(nested, op.opcode == Opcode::Loop ? id : loop);
    if (!op.has(ir::Pure)) continue;
    Use& use = uses_[op.result().index];
    uint32_t size = op.operands.empty() || op.opcode == Opcode::SharedPointer ? 0 : 1;
    for (const Value operand : op.operands) size += uses_[operand.index].size;
    const bool isSimple = use.count == 1 && use.loop == loop && size <= kMostOpsInExpression;
    use.isInlined = isSimple || op.opcode == Opcode::Address || op.opcode == Opcode::SharedPointer;
    use.size = use.isInlined ? size : 0;
  }
}

const ir::Op* Printer::inlined(Value value) const {
  return uses_[value.index].isInlined ? kernel_.definition(value) : nullptr;
}

std::string Printer::text(Value value) {
  if (const std::optional<uint64_t> bits = kernel_.constant(value)) return literal(kernel_.typeOf(value), *bits);
  if (kernel_.definition(value, Opcode::Undef) != nullptr) return literal(kernel_.typeOf(value), 0);
  const ir::Op* op = inlined(value);
  return op != nullptr ? expression(*op) : names_.at(value);
}

std::string Printer::grouped(Value value) {
  std::string bare = text(value);
  int depth = 0;
  for (const char c : bare) {
    depth += c == '(' || c == '[' ? 1 : c == ')' || c == ']' ? -1 : 0;
    if (depth == 0 && (c == ' ' || c == '-')) return "(" + bare + ")";
  }
  return bare;
}

std::string Printer::fill(std::string_view pattern, const ir::Op& op) {
  std::string result;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] != '{') {
      result += pattern[i];
      continue;
    }
    const char letter = pattern[i + 1];
    result += letter >= 'a' ? grouped(op.operands[letter - 'a']) : text(op.operands[letter - 'A']);
    i += 2;
  }
  return result;
}

std::string_view Printer::commonPattern(Opcode opcode) {
  using enum Opcode;
  switch (opcode) {
    case Add:
    case PtrAdd:
    case FAdd: return "{a} + {b}";
    case Sub:
    case FSub: return "{a} - {b}";
    case Mul:
    case FMul: return "{a} * {b}";
    case UDiv:
    case FDiv: return "{a} / {b}";
    case URem: return "{a} % {b}";
    case And: return "{a} & {b}";
    case Or: return "{a} | {b}";
    case Xor: return "{a} ^ {b}";
    case Shl: return "{a} << {b}";
    case LShr: return "{a} >> {b}";
    case Eq:
    case FEq: return "{a} == {b}";
    case Ne:
    case FNe: return "{a} != {b}";
    case ULt:
    case FLt: return "{a} < {b}";
    case ULe:
    case FLe: return "{a} <= {b}";
    case UMin: return "min({A}, {B})";
    case UMax: return "max({A}, {B})";
    case FNeg: return "-{a}";
    case Fma: return "fma({A}, {B}, {C})";
    case Sqrt: return "sqrt({A})";
    case Floor: return "floor({A})";
    case Ceil: return "ceil({A})";
    case FTrunc: return "trunc({A})";
    default: return {};
  }
}

std::string Printer::plain(std::string_view name) {
  std::string result;
  for (const char c : name.substr(0, kLongestIdentifier)) {
    if (isLetter(c) || (isDigit(c) && !result.empty())) {
      result += c;
    } else if (!result.empty() && result.back() != '_') {
      result += '_';
    }
  }
  if (result.ends_with('_')) result.pop_back();
  return result.empty() ? "unnamed" : result;
}

std::string Printer::identifier(std::string_view name) {
  std::string unique = plain(name) + "_";
  for (int copy = 2; !identifiers_.insert(unique).second; ++copy) unique = fmt::format("{}_{}_", plain(name), copy);
  return unique;
}

const std::string& Printer::newName(Value value) { return names_[value] = fmt::format("v{}", ++named_); }

void Printer::line(std::string_view text) { out_ += fmt::format("{:{}}{}\n", "", 2 * depth_, text); }

void Printer::noteLine(ir::OpId id) {
  const ir::Location location = id ? kernel_[id].location : ir::Location{};
  if (location.line == 0 || location.file != kernel_.location.file || location.line == location_.line) return;
  location_ = location;
  line(fmt::format("// line {}", location.line));
}

std::string Printer::printBody() {
  print(statements_);
  return std::move(out_);
}

void Printer::print(const std::vector<Statement>& statements) {
  for (const Statement& statement : statements) print(statement);
}

void Printer::printNested(const std::vector<Statement>& statements) {
  ++depth_;
  print(statements);
  --depth_;
}

void Printer::print(const Statement& statement) {
  switch (statement.kind) {
    case Kind::Op: {
      const ir::Op& op = kernel_[statement.op];
      if (!op.results.empty() && inlined(op.result()) != nullptr) return;
      noteLine(statement.op);
      const std::string right = expression(op);
      return line(op.results.empty()
                      ? right + ";"
                      : fmt::format("{} = {};", declaration(op.result(), newName(op.result()), false), right));
    }
    case Kind::Declare: {
      const std::string right =
          statement.moves.empty() ? "" : " = " + converted(statement.moves[0].from, statement.value);
      return line(declaration(statement.value, newName(statement.value), true) + right + ";");
    }
    case Kind::Assign: return printMoves(statement.moves);
    case Kind::If: return printBranch(statement);
    case Kind::Loop:
      noteLine(statement.op);
      line(syntax().loop);
      printNested(statement.body);
      return line("}");
    case Kind::Once:
      line(syntax().once);
      printNested(statement.body);
      if (syntax().onceNeedsBreak && (statement.body.empty() || statement.body.back().kind < Kind::Break))
        printNested({{Kind::Break}});
      return line(syntax().afterOnce);
    case Kind::Break: return line("break;");
    case Kind::Continue: return line("continue;");
    case Kind::Return: return line("return;");
  }
}

void Printer::printBranch(const Statement& branch) {
  noteLine(branch.op);
  const bool isReversed = branch.body.empty();
  line(fmt::format("if ({}) {{", isReversed ? "!" + grouped(branch.value) : text(branch.value)));
  printNested(isReversed ? branch.otherwise : branch.body);
  if (!isReversed && !branch.otherwise.empty()) {
    line("} else {");
    printNested(branch.otherwise);
  }
  line("}");
}

bool Printer::reads(Value value, Value variable) const {
  const ir::Op* op = inlined(value);
  return value == variable ||
         (op != nullptr && std::ranges::any_of(op->operands, [&](Value operand) { return reads(operand, variable); }));
}

/// A source that an earlier move would change is read first.
void Printer::printMoves(const std::vector<Statement::Move>& moves) {
  std::vector<std::string> sources;
  for (auto move = moves.begin(); move != moves.end(); ++move) {
    sources.push_back(converted(move->from, move->to));
    if (std::none_of(moves.begin(), move,
                     [&](const Statement::Move& earlier) { return reads(move->from, earlier.to); }))
      continue;
    std::string name = fmt::format("v{}", ++named_);
    line(fmt::format("{} = {};", declaration(move->to, name, false), sources.back()));
    sources.back() = std::move(name);
  }
  for (size_t i = 0; i < moves.size(); ++i) line(fmt::format("{} = {};", names_.at(moves[i].to), sources[i]));
}

}  // namespace rewarp::source
