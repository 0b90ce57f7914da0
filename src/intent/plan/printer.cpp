#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "intent/plan/guard.h"
#include "intent/plan/syntax.h"
#include "intent/plan/text.h"

namespace rewarp::intent {

std::string syntax::literal(ir::Type type, uint64_t bits) {
  if (!isFloat(type)) return std::to_string(type == ir::Type::I1 ? static_cast<int64_t>(bits) : signExtend(bits, type));
  const double value = decodeFloat(bits, type);
  if (std::isnan(value)) return fmt::format("{:#x}", bits);
  return type == ir::Type::F32 ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
}

namespace {

using Kind = TilePlan::Node::Kind;

/// A longer expression gets a line of its own.
constexpr size_t kInlineLength = 60;

std::string quote(std::string_view bytes) {
  std::string text = "\"";
  for (const unsigned char c : bytes)
    text += c < ' ' || c == '"' || c == '\\' ? fmt::format("\\{:02x}", c) : std::string(1, c);
  return text + '"';
}

std::string at(ir::Location location) {
  return location == ir::Location{} ? "" : fmt::format(" at {}:{}:{}", location.file, location.line, location.column);
}

class Printer {
 public:
  explicit Printer(const TilePlan& plan)
      : plan_(plan), names_(variableNames(plan)), uses_(plan.nodes.size()), printed_(plan.nodes.size()) {
    names_.resize(plan.parameters.size() + kQuotientVariable);
    taken_.insert(names_.end() - kQuotientVariable, names_.end());
    for (const TilePlan::Output& output : plan.outputs) ++uses_[output.value];
    for (size_t id = plan.nodes.size(); id-- > 0;) {
      for (const NodeId operand : plan[id].operands) uses_[operand] += uses_[id] == 0 ? 0 : 1;
    }
  }

  std::string plan() {
    declarations();
    for (const TilePlan::Output& output : plan_.outputs) {
      const std::string value = expression(output.value, 0);
      text_ += fmt::format("{} = {}\n", access(output.access), value);
    }
    return text_;
  }

  /// Follows `plan`, whose names it uses.
  std::string guard(const Guard& guard) const {
    std::string text;
    for (const Guard::Condition& condition : guard.conditions) text += "require " + print(condition, names_) + '\n';
    for (const auto& [tensor, begin, end, alignment, isWritten] : guard.reaches) {
      text += fmt::format("{} {} from {} to {} align {}\n", isWritten ? "writes" : "reads", names_[tensor],
                          print(begin, names_), print(end, names_), alignment);
    }
    return text;
  }

 private:
  struct Expression {
    std::string text;
    int precedence = syntax::kTightest;
  };

  /// `name`, unless it is taken or the parser could not read it.
  std::string identifier(std::string name) {
    if (name.empty() || !syntax::startsName(name[0]) || !std::ranges::all_of(name, ir::keywords::isNameCharacter)) {
      name = "_";
    }
    const std::string stem = name;
    for (int suffix = 2; !taken_.insert(name).second; ++suffix) name = stem + std::to_string(suffix);
    return name;
  }

  static std::string declared(const std::string& identifier, const std::string& name) {
    return identifier == name ? name : identifier + ' ' + quote(name);
  }

  void declarations() {
    text_ = "plan(";
    for (size_t i = 0; i < plan_.parameters.size(); ++i) {
      const auto& [name, type, isTensor] = plan_.parameters[i];
      names_[i] = identifier(name);
      text_ +=
          fmt::format("{}{}: {}{}", i == 0 ? "" : ", ", declared(names_[i], name), nameOf(type), isTensor ? "*" : "");
    }
    text_ += ")\n";
    for (const auto& [dividend, divisor] : plan_.quotients) {
      names_.push_back(identifier("q"));
      text_ += fmt::format("size {} = {} / {}\n", names_.back(), factor(dividend), factor(divisor));
    }
    for (const auto& [name, extent] : plan_.axes) {
      axes_.push_back(identifier(name));
      text_ += fmt::format("axis {} < {}\n", declared(axes_.back(), name), print(extent, names_));
    }
  }

  std::string factor(const Size& size) const {
    const std::string text = print(size, names_);
    return text.find(' ') == std::string::npos ? text : '(' + text + ')';
  }

  std::string access(const TilePlan::Access& access) const {
    std::string index;
    for (const auto& [axis, stride] : access.strides) {
      index += (index.empty() ? "" : " + ") + axes_[axis] + (stride == 1 ? "" : " * " + factor(stride));
    }
    if (index.empty() || access.offset != 0) index += (index.empty() ? "" : " + ") + print(access.offset, names_);
    return fmt::format("{}[{}]", names_[access.tensor], index);
  }

  /// In brackets if it binds less tightly than `precedence`.
  std::string expression(NodeId id, int precedence) {
    if (printed_[id].text.empty()) {
      Expression fresh = spell(plan_[id]);
      if (plan_[id].kind >= Kind::Map && (uses_[id] > 1 || (precedence != 0 && fresh.text.size() > kInlineLength))) {
        const std::string name = identifier("t");
        text_ += fmt::format("{} = {}\n", name, fresh.text);
        fresh = {name};
      }
      printed_[id] = fresh;
    }
    return printed_[id].precedence < precedence ? '(' + printed_[id].text + ')' : printed_[id].text;
  }

  Expression spell(const TilePlan::Node& node) {
    if (node.kind == Kind::Constant)
      return {fmt::format("{}({})", nameOf(node.type), syntax::literal(node.type, node.immediate))};
    if (node.kind == Kind::Scalar) return {names_[node.immediate]};
    if (node.kind == Kind::Load) return {access(node.access)};
    if (node.kind == Kind::Reduce) {
      return {fmt::format("reduce({}, {}{}, {})", nameOf(node.opcode), axes_[node.axis],
                          node.upTo ? " <= " + axes_[*node.upTo] : "", expression(node.operands[0], 1))};
    }
    for (const auto& [sign, precedence, real, integer] : syntax::kInfixes) {
      if (node.opcode != real && node.opcode != integer) continue;
      const std::string left = expression(node.operands[0], precedence);
      return {fmt::format("{} {} {}", left, sign, expression(node.operands[1], precedence + 1)), precedence};
    }
    std::string operands;
    for (const NodeId operand : node.operands) operands += (operands.empty() ? "" : ", ") + expression(operand, 1);
    const std::string result = infoOf(node.opcode).result == "U" ? fmt::format("<{}>", nameOf(node.type)) : "";
    return {fmt::format("{}{}({})", nameOf(node.opcode), result, operands)};
  }

  const TilePlan& plan_;
  std::vector<std::string> names_;  ///< Of the Sizes' variables.
  std::vector<std::string> axes_;
  std::set<std::string> taken_;
  std::vector<uint32_t> uses_;
  std::vector<Expression> printed_;
  std::string text_;
};

}  // namespace

std::string print(const TilePlan& plan) { return Printer(plan).plan(); }

std::string print(const Recognition& recognition) {
  if (const auto* obstacle = std::get_if<Obstacle>(&recognition)) {
    return fmt::format("obstacle {}{}{}\n", quote(obstacle->reason), obstacle->isBudget ? " budget" : "",
                       at(obstacle->location));
  }
  const auto& theorem = std::get<Theorem>(recognition);
  Printer printer(theorem.plan);
  std::string text = printer.plan();
  text += fmt::format("theorem {}{} error {}\n", syntax::kLevels[static_cast<size_t>(theorem.level)],
                      theorem.isExact ? " exact" : "", theorem.errorProbability);
  text += printer.guard(theorem.guard);
  for (const auto& [id, sentence, location, changesRange] : theorem.differences) {
    text += fmt::format("difference {} {}{}{}\n", quote(id), quote(sentence), changesRange ? " changes_range" : "",
                        at(location));
  }
  for (const auto& [phrase, location] : theorem.evidence)
    text += fmt::format("evidence {}{}\n", quote(phrase), at(location));
  return text;
}

}  // namespace rewarp::intent
