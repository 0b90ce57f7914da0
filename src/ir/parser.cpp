#include <fmt/core.h>

#include <charconv>
#include <unordered_map>

#include "ir/builder.h"
#include "ir/keywords.h"
#include "ir/lexer.h"
#include "ir/text.h"
#include "ir/verify.h"

namespace rewarp::ir {
namespace {

using namespace keywords;

template <typename Real>
std::optional<uint64_t> parseReal(std::string_view text, Type type) {
  Real value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(encodeFloat(value, type)) : std::nullopt;
}

std::optional<uint64_t> parseBits(std::string_view text, Type type) {
  if (isFloat(type) && !text.starts_with("0x")) {
    return type == Type::F32 ? parseReal<float>(text, type) : parseReal<double>(text, type);
  }
  const bool negative = text.starts_with('-');
  const std::optional<uint64_t> magnitude = parseNumber(text.substr(negative ? 1 : 0));
  if (!magnitude || *magnitude > (negative ? allOnes(type) / 2 + 1 : allOnes(type))) return std::nullopt;
  return (negative ? -*magnitude : *magnitude) & allOnes(type);
}

template <typename Meaning>
using Names = std::unordered_map<std::string_view, Meaning>;

class Parser {
 public:
  Parser(std::string_view text, std::string_view fileName) : in_(text, fileName) {}

  Program run() {
    while (in_.accept("file")) program_.files.push_back(in_.string());
    parseGlobals();
    while (!in_.peek().text.empty()) parseKernel();
    return std::move(program_);
  }

 private:
  struct Result {
    Token name;
    std::optional<Type> type;
  };

  struct OpenConstruct {
    OpId id;
    std::string_view label;
  };

  template <typename Meaning>
  void declare(Names<Meaning>& names, const Token& name, Meaning meaning) {
    if (!names.emplace(name.text, meaning).second) in_.fail(name, fmt::format("{} is already defined", name.text));
  }

  template <typename Meaning>
  Meaning lookUp(const Names<Meaning>& names, const Token& name) {
    const auto it = names.find(name.text);
    if (it == names.end()) in_.fail(name, fmt::format("{} is not defined here", name.text));
    return it->second;
  }

  void define(const Token& name, Value value) {
    declare(values_, name, value);
    visible_.push_back(name.text);
  }

  template <typename Number>
  Number attribute(std::string_view key, Number implied) {
    return in_.accept(key) ? in_.number(std::numeric_limits<Number>::max()) : implied;
  }

  std::string text(std::string_view key, std::string_view implied) {
    return in_.accept(key) ? in_.string() : std::string(implied);
  }

  Type type() {
    const std::optional<Type> type = parseType(in_.peek().text);
    if (!type) in_.expected("a type");
    in_.take();
    return *type;
  }

  Location location() {
    if (!in_.accept("at")) return {};
    const Token start = in_.peek();
    Location location;
    location.file = in_.number(UINT32_MAX);
    if (location.file >= program_.files.size()) in_.fail(start, fmt::format("there is no file {}", location.file));
    in_.expect(":");
    location.line = in_.number(UINT32_MAX);
    if (in_.accept(":")) location.column = in_.number(UINT32_MAX);
    return location;
  }

  Layout layout() {
    if (!in_.accept("layout")) return {};
    Layout layout{.spelling = in_.string()};
    while (in_.accept("[")) {
      Field& field = layout.fields.emplace_back();
      field.element = parseDataType(in_.peek().text);
      if (!field.element && in_.peek().text != "void") in_.expected("a data type or `void`");
      in_.take();
      while (field.indirections < UINT8_MAX && in_.accept("*")) ++field.indirections;
      field.path = text("path", "");
      field.offset = attribute("offset", field.offset);
      field.count = attribute("count", field.count);
      in_.expect("]");
    }
    return layout;
  }

  void parseGlobals() {
    std::vector<Token> names;
    std::vector<Token> targets;
    while (in_.accept("global")) {
      const Token name = names.emplace_back(in_.name('@'));
      declare<uint32_t>(globals_, name, program_.globals.size());
      Global& global = program_.globals.emplace_back();
      global.space = static_cast<Global::Space>(in_.expectOneOf(kGlobalSpaces));
      global.size = attribute("size", global.size);
      global.alignment = attribute("align", global.alignment);
      global.name = text("name", name.text.substr(1));
      global.symbol = text("symbol", "");
      const std::string data = text("data", "");
      global.initializer.assign(data.begin(), data.end());
      while (in_.accept("relocation")) {
        global.relocations.push_back({in_.number(), static_cast<uint32_t>(targets.size())});
        targets.push_back(in_.name('@'));
      }
      global.layout = layout();
    }
    for (size_t i = 0; i < names.size(); ++i) {
      Global& global = program_.globals[i];
      for (auto& relocation : global.relocations) relocation.global = lookUp(globals_, targets[relocation.global]);
      if (std::optional<Flaw> flaw = findFlaw(program_, global)) in_.fail(names[i], std::move(flaw->message));
    }
  }

  void parseKernel() {
    const Token start = in_.peek();
    in_.expect("kernel");
    kernel_ = &program_.kernels.emplace_back();
    values_.clear();
    visible_.clear();
    variables_.clear();
    starts_.clear();

    if (!in_.startsWith('"') && (in_.peek().text.empty() || !isNameCharacter(in_.peek().text[0]))) {
      in_.expected("the kernel's name");
    }
    kernel_->name = in_.startsWith('"') ? in_.string() : std::string(in_.take().text);
    in_.expect("(");
    for (bool more = !in_.startsWith(')'); more; more = in_.accept(",")) parseParameter();
    in_.expect(")");
    kernel_->symbol = text("symbol", kernel_->name);
    kernel_->maxThreads = attribute("max_threads", kernel_->maxThreads);
    kernel_->location = location();
    in_.expect("{");
    while (const auto space = in_.acceptOneOf(kVariableSpaces)) parseVariable(static_cast<Variable::Space>(*space));
    while (in_.accept("reject")) kernel_->rejections.push_back({in_.string(), in_.string(), in_.string(), location()});
    parseOps(kernel_->body);

    if (std::optional<Flaw> flaw = findFlaw(program_, *kernel_)) {
      in_.fail(starts_.contains(flaw->op) ? starts_[flaw->op] : start, std::move(flaw->message));
    }
  }

  void parseParameter() {
    const Token name = in_.name('%');
    in_.expect(":");
    const Type parameterType = type();
    Parameter parameter{.name = text("name", name.text.substr(1)),
                        .aggregateSize = attribute<uint32_t>("aggregate", 0),
                        .isRestrict = in_.accept("restrict"),
                        .isDisjoint = in_.accept("disjoint"),
                        .layout = layout()};
    define(name, kernel_->addParameter(std::move(parameter), parameterType));
  }

  void parseVariable(Variable::Space space) {
    const Token name = in_.name('$');
    Variable variable{.space = space};
    variable.size = attribute("size", variable.size);
    variable.alignment = attribute("align", variable.alignment);
    variable.elementSize = attribute("element", variable.elementSize);
    variable.name = text("name", name.text.substr(1));
    variable.location = location();
    declare(variables_, name, kernel_->addVariable(std::move(variable)));
  }

  /// Reads up to and including the closing brace.
  void parseOps(Region& region) {
    Builder out(*kernel_, region.ops);
    while (!in_.startsWith('}')) parseOp(out);
    const Token brace = in_.take();
    if (!region.ops.empty() && (*kernel_)[region.ops.back()].has(Terminator)) return;
    if (!open_.empty() && (*kernel_)[open_.back().id].opcode == Opcode::Loop) {
      in_.fail(brace, "a loop's body must end in a jump, such as `continue`");
    }
    out.location = {};
    starts_[open_.empty() ? out.append({.opcode = Opcode::Exit}, {}) : out.breakFrom(open_.back().id)] = brace;
  }

  std::vector<Result> results() {
    std::vector<Result> results;
    if (!in_.startsWith('%')) return results;
    do {
      results.push_back({in_.name('%'), in_.accept(":") ? std::optional(type()) : std::nullopt});
    } while (in_.accept(","));
    in_.expect("=");
    return results;
  }

  bool atOperand() const {
    const std::string_view next = in_.peek().text;
    return in_.startsWith('%') || next == "true" || next == "false" || next == "null" || parseType(next);
  }

  Value literal(Builder& out) {
    if (in_.accept("true")) return out.constant(Type::I1, 1);
    if (in_.accept("false")) return out.constant(Type::I1, 0);
    if (in_.accept("null")) return out.constant(Type::Ptr, 0);
    const Type literalType = type();
    const std::optional<uint64_t> bits = parseBits(in_.peek().text, literalType);
    if (!bits) in_.expected(fmt::format("a value that {} can hold", nameOf(literalType)));
    in_.take();
    return out.constant(literalType, *bits);
  }

  Value operand(Builder& out) {
    if (!atOperand()) in_.expected("an operand, such as `%x` or `i32 1`");
    return in_.startsWith('%') ? lookUp(values_, in_.take()) : literal(out);
  }

  std::vector<Value> operands(Builder& out) {
    std::vector<Value> values{operand(out)};
    while (in_.accept(",")) values.push_back(operand(out));
    return values;
  }

  void parseOp(Builder& out) {
    const Token start = in_.peek();
    const std::vector<Result> named = results();
    const Token mnemonic = in_.peek();
    const std::optional<Opcode> opcode = mnemonic.text == "yield" ? Opcode::Break : parseOpcode(mnemonic.text);
    if (!opcode) in_.expected("an op");
    in_.take();
    out.location = {};
    if (*opcode == Opcode::Constant && named.size() == 1) return define(named[0].name, literal(out));

    const OpId id = has(*opcode, Construct) ? parseConstruct(out, *opcode) : parseSimple(out, *opcode, mnemonic);
    starts_[id] = start;
    Op& op = (*kernel_)[id];
    for (const Result& result : named) define(result.name, kernel_->addResult(id, resultType(op, result)));
    if (usesAccess(op) && op.access.alignment == 0) op.access.alignment = naturalAlignment(*kernel_, op);
  }

  Type resultType(const Op& op, const Result& result) {
    const OpInfo& info = infoOf(op.opcode);
    if (info.result.empty()) in_.fail(result.name, fmt::format("`{}` has no result", info.name));
    if (result.type) return *result.type;
    if (const std::optional<Type> fixed = fixedType(info.result[0])) return *fixed;
    const size_t like = info.operands.find(info.result[0]);
    if (op.has(Construct) || like >= op.operands.size()) {
      in_.fail(result.name, fmt::format("{0} needs a type, as in `{0}: i32`", result.name.text));
    }
    return kernel_->typeOf(op.operands[like]);
  }

  OpId parseSimple(Builder& out, Opcode opcode, const Token& mnemonic) {
    Op op{.opcode = opcode};
    if (opcode == Opcode::Break || opcode == Opcode::Continue) {
      op.target = jumpTarget(mnemonic);
      if (atOperand()) op.operands = operands(out);
    } else if (opcode == Opcode::Address) {
      op.immediate = lookUp(variables_, in_.name('$'));
    } else if (opcode == Opcode::GlobalAddress) {
      op.immediate = lookUp(globals_, in_.name('@'));
    } else if (opcode == Opcode::Constant) {
      in_.fail(mnemonic, "`const` has one result");
    } else if (op.has(Immediate)) {
      op.immediate = in_.expectOneOf(kAxes);
    } else if (!infoOf(opcode).operands.empty()) {
      op.operands = operands(out);
    }
    if (usesAccess(op)) {
      op.access.alignment = attribute<uint32_t>("align", 0);
      op.access.isVolatile = in_.accept("volatile");
      op.access.order = static_cast<Order>(in_.acceptOneOf(kOrders).value_or(0));
      if (in_.accept("scope")) op.access.scope = static_cast<Scope>(in_.expectOneOf(kScopes));
    }
    out.location = location();
    return out.append(std::move(op), {});
  }

  OpId jumpTarget(const Token& mnemonic) {
    const auto isLoop = [&](const OpenConstruct& open) { return (*kernel_)[open.id].opcode == Opcode::Loop; };
    if (mnemonic.text == "yield") {
      if (open_.empty() || isLoop(open_.back())) in_.fail(mnemonic, "`yield` must be directly in an `if` or a `block`");
      return open_.back().id;
    }
    const std::string_view label = in_.startsWith('^') ? in_.take().text : "";
    for (auto it = open_.rbegin(); it != open_.rend(); ++it) {
      if (label.empty() ? isLoop(*it) : it->label == label) return it->id;
    }
    in_.fail(mnemonic, fmt::format("this `{}` is not inside {}", mnemonic.text, label.empty() ? "a loop" : label));
  }

  OpId parseConstruct(Builder& out, Opcode opcode) {
    const Token start = in_.peek();
    if (open_.size() == kMaxNesting) in_.fail(start, fmt::format("constructs nest over {} deep", kMaxNesting));
    const std::string_view label = in_.startsWith('^') ? in_.take().text : "";
    Op op{.opcode = opcode, .regions = std::vector<Region>(opcode == Opcode::If ? 2 : 1)};
    std::vector<Token> parameters;
    if (opcode == Opcode::Loop) {
      for (bool more = in_.startsWith('%'); more; more = in_.accept(",")) {
        parameters.push_back(in_.name('%'));
        in_.expect("=");
        op.operands.push_back(operand(out));
      }
    } else if (opcode != Opcode::Block) {
      op.operands = operands(out);
    }
    out.location = location();
    const OpId id = out.append(std::move(op), {});

    open_.push_back({id, label});
    parseRegion(id, 0, parameters);
    if (opcode == Opcode::If && in_.accept("else")) {
      parseRegion(id, 1, {});
    } else if (opcode == Opcode::If) {
      starts_[Builder(*kernel_, (*kernel_)[id].regions[1].ops).breakFrom(id)] = start;
    }
    open_.pop_back();
    return id;
  }

  void parseRegion(OpId id, size_t index, const std::vector<Token>& parameters) {
    const size_t outer = visible_.size();
    Op& op = (*kernel_)[id];
    for (size_t i = 0; i < parameters.size(); ++i) {
      define(parameters[i], kernel_->addLoopParameter(id, kernel_->typeOf(op.operands[i])));
    }
    in_.expect("{");
    parseOps(op.regions[index]);
    for (; visible_.size() > outer; visible_.pop_back()) values_.erase(visible_.back());
  }

  Lexer in_;
  Program program_;
  Names<uint32_t> globals_;

  Kernel* kernel_ = nullptr;
  Names<uint32_t> variables_;
  Names<Value> values_;
  std::vector<std::string_view> visible_;
  std::vector<OpenConstruct> open_;
  std::unordered_map<OpId, Token> starts_;
};

}  // namespace

Program parse(std::string_view text, std::string_view fileName) { return Parser(text, fileName).run(); }

}  // namespace rewarp::ir
