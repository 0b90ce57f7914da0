#include "frontend/ptx/parser.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <span>

#include "frontend/ptx/operand_parser.h"

namespace rewarp::ptx {
namespace {

using syntax::Operand;
using syntax::Statement;
using syntax::Variable;
using Kind = Token::Kind;

/// Sizes and alignments stay below this, so that products of two fit.
constexpr uint64_t kMaxCount = uint64_t{1} << 31;

/// Each level of braces gives one dimension. Values may also follow one another without braces.
void initialize(Variable& variable, const Operand& value, uint64_t first, std::span<const uint64_t> strides) {
  if (value.kind != Operand::Kind::Vector) {
    variable.initializer[first] = value;
    return;
  }
  if (strides.empty()) syntax::malformed(value.position, "the initialiser has too many braces");
  for (const Operand& element : value.elements) {
    initialize(variable, element, first, strides.subspan(1));
    first += element.kind == Operand::Kind::Vector ? strides.front() : 1;
  }
}

class Parser {
 public:
  explicit Parser(std::string_view text) : lexer_(text) {}

  syntax::Module module() {
    syntax::Module module;
    lexer_.expect(".version");
    lexer_.expect(Kind::Number, "a version");
    while (!lexer_.at(Kind::End)) {
      if (!moduleDirective(module)) declaration(module);
    }
    return module;
  }

  std::vector<Statement> fragment() {
    std::vector<Statement> statements;
    while (!lexer_.at(Kind::End)) statement(statements);
    return statements;
  }

 private:
  std::string name() { return std::string(lexer_.expect(Kind::Name, "a name").text); }
  std::string_view directive() const { return lexer_.at(Kind::Directive) ? lexer_.peek().text.substr(1) : ""; }

  uint64_t count(uint64_t value) const {
    if (value >= kMaxCount) syntax::malformed(lexer_.peek().position, "the size is too large");
    return value;
  }

  void skipPast(std::string_view end) {
    while (!lexer_.accept(end)) {
      if (lexer_.take().kind == Kind::End) lexer_.expect(end);
    }
  }

  bool moduleDirective(syntax::Module& module) {
    const syntax::Position position = lexer_.peek().position;
    if (lexer_.accept(".target")) {
      do name();
      while (lexer_.accept(","));
    } else if (lexer_.accept(".address_size")) {
      if (parseLiteral(lexer_) != 64) syntax::unsupported(position, "an address size other than 64");
    } else if (lexer_.accept(".file")) {
      std::string& path = module.files[parseLiteral(lexer_)];
      const std::string_view quoted = lexer_.expect(Kind::String, "a file name").text;
      path = quoted.substr(1, quoted.size() - 2);
      while (lexer_.accept(",")) parseLiteral(lexer_);
    } else if (lexer_.accept(".section")) {
      skipPast("}");
    } else if (lexer_.accept(".pragma")) {
      skipPast(";");
    } else if (directive() == "alias" || lexer_.peek().text == "#") {
      syntax::unsupported(position, directive().empty() ? "a preprocessor line in PTX" : "`.alias`");
    } else {
      return false;
    }
    return true;
  }

  void declaration(syntax::Module& module) {
    for (const char* linkage : {".visible", ".weak", ".common"}) lexer_.accept(linkage);
    const bool isExternal = lexer_.accept(".extern");
    if (directive() == "entry" || directive() == "func") return module.functions.push_back(function());
    for (Variable& variable : variables()) {
      variable.isExternal = isExternal;
      module.variables.push_back(std::move(variable));
    }
  }

  syntax::Function function() {
    syntax::Function function{.position = lexer_.peek().position, .isKernel = lexer_.take().text == ".entry"};
    if (!function.isKernel) function.results = parameters();
    function.name = name();
    function.parameters = parameters();
    while (lexer_.at(Kind::Directive)) tuning(function);
    if (lexer_.accept(";")) return function;

    lexer_.expect("{");
    std::vector<Statement>& body = function.body.emplace();
    for (size_t depth = 0; depth > 0 || !lexer_.accept("}");) {
      if (lexer_.at(Kind::End)) lexer_.expect("}");
      depth += (lexer_.peek().text == "{") - (lexer_.peek().text == "}");
      statement(body);
    }
    return function;
  }

  void tuning(syntax::Function& function) {
    const Token& token = lexer_.take();
    if (token.text == ".pragma") return skipPast(";");
    uint64_t product = 1;
    for (bool more = lexer_.at(Kind::Number); more; more = lexer_.accept(",")) {
      product = count(product * count(parseLiteral(lexer_)));
    }
    constexpr std::string_view kHints[] = {".minnctapersm", ".maxnctapersm", ".maxnreg", ".noreturn"};
    if (token.text == ".maxntid" || token.text == ".reqntid") {
      function.maxThreads = product;
    } else if (std::ranges::count(kHints, token.text) == 0) {
      syntax::unsupported(token.position, fmt::format("`{}`", token.text));
    }
  }

  std::vector<Variable> parameters() {
    std::vector<Variable> list;
    if (!lexer_.accept("(") || lexer_.accept(")")) return list;
    do {
      if (directive() != "param" && directive() != "reg") lexer_.expected("a parameter");
      list.push_back(declarator(specifiers()));
    } while (lexer_.accept(","));
    lexer_.expect(")");
    return list;
  }

  std::vector<Variable> variables() {
    const Variable common = specifiers();
    std::vector<Variable> list;
    do {
      list.push_back(declarator(common));
    } while (lexer_.accept(","));
    lexer_.expect(";");
    return list;
  }

  Variable specifiers() {
    const std::optional<Space> space = parseSpace(directive());
    if (!space) lexer_.expected("a declaration");
    Variable variable{.space = *space};
    for (lexer_.take(); lexer_.at(Kind::Directive);) specifier(variable);
    if (variable.type.width == 0) lexer_.expected("a type");
    variable.alignment = std::max(variable.alignment, variable.vectorWidth * variable.type.size());
    return variable;
  }

  void specifier(Variable& variable) {
    const std::string_view word = directive();
    const syntax::Position position = lexer_.take().position;
    if (const std::optional<Type> type = parseType(word)) {
      variable.type = *type;
    } else if (word == "align") {
      const uint64_t alignment = count(parseLiteral(lexer_));
      if (!std::has_single_bit(alignment)) syntax::malformed(position, "an alignment must be a power of two");
      // After .ptr, spaces and alignments are those of what is pointed to.
      if (!variable.isPointer) variable.alignment = alignment;
    } else if (word == "v2" || word == "v4") {
      variable.vectorWidth = word[1] - '0';
    } else if (word == "attribute") {
      skipPast(")");
    } else if (word == "ptr" || (variable.isPointer && parseSpace(word))) {
      variable.isPointer = true;
    } else {
      syntax::unsupported(position, fmt::format("a PTX variable that is `.{}`", word));
    }
  }

  Variable declarator(Variable variable) {
    variable.position = lexer_.peek().position;
    variable.name = name();
    if (variable.space == Space::Register && lexer_.accept("<")) {
      variable.range = parseLiteral(lexer_);
      lexer_.expect(">");
    }
    std::vector<uint64_t> extents;
    for (; variable.space != Space::Register && lexer_.accept("["); lexer_.expect("]")) {
      extents.push_back(lexer_.peek().text == "]" ? 0 : count(parseInteger(lexer_)));
      variable.isArray = true;
    }
    if (variable.vectorWidth > 1) extents.push_back(variable.vectorWidth);
    std::vector<uint64_t> strides(extents.size());
    for (size_t i = extents.size(); i-- > 0;) {
      strides[i] = variable.count;
      variable.count = count(variable.count * extents[i]);
    }
    if (lexer_.accept("=")) initializer(variable, strides);
    return variable;
  }

  void initializer(Variable& variable, std::span<const uint64_t> strides) {
    if (variable.space != Space::Global && variable.space != Space::Constant) {
      syntax::malformed(variable.position, "only .global and .const variables have initialisers");
    }
    initialize(variable, parseOperand(lexer_), 0, strides);
    const uint64_t given = variable.initializer.empty() ? 0 : variable.initializer.rbegin()->first + 1;
    if (variable.count == 0 && strides[0] != 0)
      variable.count = count((given + strides[0] - 1) / strides[0] * strides[0]);
    if (given > variable.count) syntax::malformed(variable.position, "the initialiser has too many values");
  }

  void statement(std::vector<Statement>& statements) {
    if (lexer_.accept(";")) return;
    if (lexer_.accept(".pragma")) return skipPast(";");
    if (lexer_.accept("{")) return statements.push_back(syntax::OpenScope{});
    if (lexer_.accept("}")) return statements.push_back(syntax::CloseScope{});
    if (lexer_.accept(".loc")) return statements.push_back(sourceLine());
    if (lexer_.at(Kind::Name) && lexer_.peek(1).text == ":") return statements.push_back(label());
    if (!lexer_.at(Kind::Directive)) return statements.push_back(instruction());
    const bool isExternal = lexer_.accept(".extern");
    for (Variable& variable : variables()) {
      variable.isExternal = isExternal;
      statements.emplace_back(std::move(variable));
    }
  }

  syntax::SourceLine sourceLine() {
    const auto triple = [&] {
      const auto number = [&] { return static_cast<uint32_t>(count(parseLiteral(lexer_))); };
      return syntax::SourceLine{number(), {number(), number()}};
    };
    const syntax::SourceLine line = triple();
    while (lexer_.accept(",")) {
      if (lexer_.accept("inlined_at")) {
        triple();
      } else {
        lexer_.expect("function_name");
        parseOperand(lexer_);
      }
    }
    return line;
  }

  syntax::Label label() {
    syntax::Label label{lexer_.peek().position, name()};
    lexer_.expect(":");
    // These two only help the compiler of an indirect call.
    if (lexer_.accept(".callprototype") || lexer_.accept(".calltargets")) skipPast(";");
    if (lexer_.accept(".branchtargets")) label.targets = operands(parseOperand);
    return label;
  }

  syntax::Instruction instruction() {
    syntax::Instruction instruction{.position = lexer_.peek().position};
    if (lexer_.accept("@")) {
      const bool isNegated = lexer_.accept("!");
      instruction.guard = Operand{.position = lexer_.peek().position, .name = name(), .isNegated = isNegated};
    }
    instruction.opcode = lexer_.expect(Kind::Name, "an instruction").text;
    while (lexer_.at(Kind::Directive)) instruction.modifiers.emplace_back(lexer_.take().text.substr(1));
    instruction.operands = operands(instruction.opcode == "call" ? parseOperandOfCall : parseOperand);
    return instruction;
  }

  std::vector<Operand> operands(Operand (*parse)(Lexer&)) {
    std::vector<Operand> list;
    if (lexer_.accept(";")) return list;
    do {
      list.push_back(parse(lexer_));
    } while (lexer_.accept(","));
    lexer_.expect(";");
    return list;
  }

  Lexer lexer_;
};

}  // namespace

syntax::Module parseModule(std::string_view text) { return Parser(text).module(); }

std::vector<Statement> parseStatements(std::string_view text) { return Parser(text).fragment(); }

}  // namespace rewarp::ptx
