#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "ir/keywords.h"
#include "ir/text.h"

namespace rewarp::ir {
namespace {

using namespace keywords;

template <typename Bytes>
std::string quoted(const Bytes& bytes) {
  std::string text = "\"";
  for (const uint8_t byte : bytes) {
    if (byte < ' ' || byte > '~' || byte == '"' || byte == '\\') {
      text += fmt::format("\\{:02x}", byte);
    } else {
      text += static_cast<char>(byte);
    }
  }
  return text + '"';
}

bool isPlainName(std::string_view name) {
  return !name.empty() && !isDigit(name[0]) && std::ranges::all_of(name, isNameCharacter);
}

std::string literal(Type type, uint64_t bits) {
  if (type == Type::I1) return bits != 0 ? "true" : "false";
  if (type == Type::Ptr && bits == 0) return "null";
  if (isInteger(type)) return fmt::format("{} {}", nameOf(type), signExtend(bits, type));
  if (type == Type::Ptr || std::isnan(decodeFloat(bits, type))) return fmt::format("{} {:#x}", nameOf(type), bits);
  if (type == Type::F64) return fmt::format("f64 {}", decodeFloat(bits, type));
  return fmt::format("{} {}", nameOf(type), static_cast<float>(decodeFloat(bits, type)));
}

/// Each thing's own name where that is plain and not taken, and otherwise its position.
template <typename Named>
std::vector<std::string> identifiers(const std::vector<Named>& things, std::string_view suffix = "") {
  std::vector<std::string> result;
  std::unordered_set<std::string> taken;
  for (const Named& thing : things) {
    const bool usable = isPlainName(thing.name) && taken.insert(thing.name).second;
    result.push_back(usable ? thing.name : fmt::format("{}{}", result.size(), suffix));
  }
  return result;
}

class Printer {
 public:
  Printer(const Program& program, PrintOptions options)
      : program_(program), options_(options), globals_(identifiers(program.globals)) {}

  std::string run() {
    if (options_.locations) {
      for (const std::string& file : program_.files) write("file {}\n", quoted(file));
    }
    for (size_t i = 0; i < program_.globals.size(); ++i) printGlobal(program_.globals[i], globals_[i]);
    for (const Kernel& kernel : program_.kernels) printKernel(kernel);
    return std::move(out_);
  }

 private:
  template <typename... Arguments>
  void write(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    out_ += fmt::format(format, std::forward<Arguments>(arguments)...);
  }

  void attribute(std::string_view key, uint64_t value, uint64_t implied) {
    if (value != implied) write(" {} {}", key, value);
  }

  void attribute(std::string_view key, const std::string& value, const std::string& implied) {
    if (value != implied) write(" {} {}", key, quoted(value));
  }

  bool shows(Location location) const { return options_.locations && location.line != 0; }

  void printLocation(Location location) {
    if (shows(location)) write(" at {}:{}:{}", location.file, location.line, location.column);
  }

  void printLayout(const Layout& layout) {
    if (layout == Layout{}) return;
    write(" layout {}", quoted(layout.spelling));
    for (const Field& field : layout.fields) {
      write(" [{}{}", field.element ? nameOf(*field.element) : "void", std::string(field.indirections, '*'));
      attribute("path", field.path, "");
      attribute("offset", field.offset, 0);
      attribute("count", field.count, 1);
      out_ += ']';
    }
  }

  void printGlobal(const Global& global, const std::string& identifier) {
    write("global @{} {} size {}", identifier, kGlobalSpaces[static_cast<size_t>(global.space)], global.size);
    attribute("align", global.alignment, 1);
    attribute("name", global.name, identifier);
    attribute("symbol", global.symbol, "");
    if (!global.initializer.empty()) write(" data {}", quoted(global.initializer));
    for (const auto& [offset, target] : global.relocations) write(" relocation {} @{}", offset, globals_[target]);
    printLayout(global.layout);
    out_ += '\n';
  }

  void printKernel(const Kernel& kernel) {
    kernel_ = &kernel;
    variables_ = identifiers(kernel.variables);
    values_.assign(kernel.valueCount(), "%undefined");
    nextValue_ = 0;
    labels_.clear();
    findLabels(kernel.body, {}, {});
    nextLabel_ = 0;

    write("{}kernel {}(", out_.empty() ? "" : "\n", isPlainName(kernel.name) ? kernel.name : quoted(kernel.name));
    printParameters();
    out_ += ')';
    attribute("symbol", kernel.symbol, kernel.name);
    attribute("max_threads", kernel.maxThreads, 0);
    printLocation(kernel.location);
    out_ += " {\n";
    for (size_t i = 0; i < kernel.variables.size(); ++i) printVariable(kernel.variables[i], variables_[i]);
    for (const Rejection& rejection : kernel.rejections) {
      write("  reject {} {} {}", quoted(rejection.feature), quoted(rejection.reason), quoted(rejection.suggestion));
      printLocation(rejection.location);
      out_ += '\n';
    }
    printOps(kernel.body, {});
    out_ += "}\n";
  }

  void printParameters() {
    const std::vector<Parameter>& parameters = kernel_->parameters;
    const std::vector<std::string> names = identifiers(parameters, "p");
    const bool tall = std::ranges::any_of(parameters, [](const Parameter& p) { return p.layout != Layout{}; });
    for (size_t i = 0; i < parameters.size(); ++i) {
      const Parameter& parameter = parameters[i];
      values_[parameter.value.index] = '%' + names[i];
      if (i != 0) out_ += tall ? "," : ", ";
      write("{}%{}: {}", tall ? "\n    " : "", names[i], nameOf(kernel_->typeOf(parameter.value)));
      attribute("name", parameter.name, names[i]);
      attribute("aggregate", parameter.aggregateSize, 0);
      if (parameter.isRestrict) out_ += " restrict";
      if (parameter.isDisjoint) out_ += " disjoint";
      printLayout(parameter.layout);
    }
  }

  void printVariable(const Variable& variable, const std::string& identifier) {
    write("  {} ${}", kVariableSpaces[static_cast<size_t>(variable.space)], identifier);
    attribute("size", variable.size, 0);
    attribute("align", variable.alignment, 1);
    attribute("element", variable.elementSize, 1);
    attribute("name", variable.name, identifier);
    printLocation(variable.location);
    out_ += '\n';
  }

  /// The construct that directly holds a region, and the innermost loop around it.
  struct Context {
    OpId parent;
    OpId loop;
    size_t depth = 1;
  };

  void findLabels(const Region& region, OpId parent, OpId loop) {
    for (const OpId id : region.ops) {
      const Op& op = (*kernel_)[id];
      if (op.target && op.target != parent && op.target != loop) labels_[op.target] = 0;
      for (const Region& nested : op.regions) findLabels(nested, id, op.opcode == Opcode::Loop ? id : loop);
    }
  }

  static bool isYield(const Op& op, Context context) {
    return op.opcode == Opcode::Break && op.target == context.parent && op.target != context.loop;
  }

  /// Constants are written where they are used, and a region's usual end is implied.
  bool isHidden(const Op& op, Context context) const {
    if (op.opcode == Opcode::Constant) return true;
    const bool usualEnd = context.parent ? isYield(op, context) : op.opcode == Opcode::Exit;
    return usualEnd && op.operands.empty() && !shows(op.location);
  }

  void printOps(const Region& region, Context context) {
    for (const OpId id : region.ops) {
      const Op& op = (*kernel_)[id];
      if (isHidden(op, context)) continue;
      out_.append(2 * context.depth, ' ');
      printResults(op);
      if (op.has(Construct)) {
        printConstruct(id, context);
      } else {
        printSimple(op, context);
      }
      out_ += '\n';
    }
  }

  const std::string& define(Value value) { return values_[value.index] = fmt::format("%{}", nextValue_++); }

  std::string operand(Value value) const {
    if (value.index >= values_.size()) return "%undefined";
    const std::optional<uint64_t> bits = kernel_->constant(value);
    return bits ? literal(kernel_->typeOf(value), *bits) : values_[value.index];
  }

  void printResults(const Op& op) {
    const OpInfo& info = infoOf(op.opcode);
    for (const Value result : op.results) {
      const char letter = info.result[0];
      const bool implied = letter != '*' && (fixedType(letter) || info.operands.find(letter) != std::string_view::npos);
      out_ += define(result);
      if (!implied) write(": {}", nameOf(kernel_->typeOf(result)));
      out_ += result == op.results.back() ? " = " : ", ";
    }
  }

  void printOperands(const Op& op) {
    for (size_t i = 0; i < op.operands.size(); ++i) write("{} {}", i == 0 ? "" : ",", operand(op.operands[i]));
  }

  void printSimple(const Op& op, Context context) {
    const bool yield = isYield(op, context);
    out_ += yield ? "yield" : nameOf(op.opcode);
    if (op.target && !yield && op.target != context.loop) write(" ^{}", labels_[op.target]);
    if (op.opcode == Opcode::Address) {
      write(" ${}", variables_[op.immediate]);
    } else if (op.opcode == Opcode::GlobalAddress) {
      write(" @{}", globals_[op.immediate]);
    } else if (op.has(Immediate)) {
      write(" {}", kAxes[op.immediate]);
    }
    printOperands(op);
    if (usesAccess(op)) {
      attribute("align", op.access.alignment, naturalAlignment(*kernel_, op));
      if (op.access.isVolatile) out_ += " volatile";
      if (op.access.order != Order::None) write(" {}", kOrders[static_cast<size_t>(op.access.order)]);
      if (op.access.scope != Scope::Device) write(" scope {}", kScopes[static_cast<size_t>(op.access.scope)]);
    }
    printLocation(op.location);
  }

  void printConstruct(OpId id, Context outer) {
    const Op& op = (*kernel_)[id];
    const Context inner{id, op.opcode == Opcode::Loop ? id : outer.loop, outer.depth + 1};
    out_ += nameOf(op.opcode);
    if (const auto it = labels_.find(id); it != labels_.end()) write(" ^{}", it->second = nextLabel_++);
    if (op.opcode == Opcode::Loop) {
      const std::vector<Value>& parameters = op.regions[0].parameters;
      for (size_t i = 0; i < parameters.size(); ++i) {
        write("{} {} = {}", i == 0 ? "" : ",", define(parameters[i]), operand(op.operands[i]));
      }
    } else {
      printOperands(op);
    }
    printLocation(op.location);
    for (size_t i = 0; i < op.regions.size(); ++i) {
      const Region& region = op.regions[i];
      if (i != 0 && std::ranges::all_of(region.ops, [&](OpId o) { return isHidden((*kernel_)[o], inner); })) continue;
      out_ += i == 0 ? " {\n" : " else {\n";
      printOps(region, inner);
      out_.append(2 * outer.depth, ' ') += '}';
    }
  }

  const Program& program_;
  PrintOptions options_;
  std::vector<std::string> globals_;
  std::string out_;

  const Kernel* kernel_ = nullptr;
  std::vector<std::string> variables_;
  std::vector<std::string> values_;
  std::unordered_map<OpId, uint32_t> labels_;
  uint32_t nextValue_ = 0;
  uint32_t nextLabel_ = 0;
};

}  // namespace

std::string print(const Program& program, PrintOptions options) { return Printer(program, options).run(); }

}  // namespace rewarp::ir
