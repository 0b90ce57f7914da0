// The two stored forms of a Program, and the format of device printf.

#include <cstring>

#include "ir/binary.h"
#include "ir/binary_format.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "port/spec/starter.h"
#include "runtime/format.h"
#include "target.h"
#include "transform/optimize.h"

namespace rewarp::fuzz {
namespace {

void requireValid(const ir::Program& program, std::string_view which) {
  for (const Diagnostic& flaw : ir::verify(program)) require(false, std::string(which) + " is valid: " + flaw.message);
}

void requireSame(const std::string& again, const std::string& text, const std::string& form) {
  if (again != text) require(false, form + " reads back the same:\n" + text + "becomes\n" + again);
}

/// Each kernel of the tests' files, alone. A file with words that its test spells out first is no Program.
Inputs textSeeds() {
  Inputs seeds = seedsIn("parameters.rir");
  for (const std::string& text : projectFiles("tests/unit", ".rir") + projectFiles("tests/fixtures", ".rir")) {
    attempt([&] {
      const ir::Program program = ir::parse(text);
      for (const ir::Kernel& kernel : program.kernels) {
        seeds.push_back(ir::print({program.files, program.globals, {kernel}}));
      }
    });
  }
  return seeds;
}

void checkText(std::string_view text) {
  checkProgram(mayRefuse([&] { return ir::parse(text); }));
}

Inputs binarySeeds() {
  Inputs seeds = projectFiles("tests/fixtures", ".rwp");
  for (const std::string& text : textSeeds()) {
    seeds.push_back(ir::encode(ir::parse(text)).substr(ir::binary::kHeaderBytes));
  }
  return seeds;
}

/// No mutant would pass the checksum, so one with no header is given the right one.
void checkBinary(std::string_view bytes) {
  const auto word = [](uint32_t value) { return std::string(reinterpret_cast<const char*>(&value), sizeof value); };
  std::string whole(bytes);
  if (!ir::isBinary(bytes)) {
    whole = std::string(ir::binary::kMagic) + word(ir::binary::kVersion) +
            word(ir::binary::kHeaderBytes + bytes.size()) + hashOf(bytes) + whole;
  }
  checkProgram(mayRefuse([&] { return ir::decode(whole); }));
}

Inputs formatSeeds() {
  return {"%s: %d of %5u, %-8.3f %% %c\n", "%#llx %+hd %hhu %zu %p %n", "%*.*e %010a % G %.4s %5", "plain text"};
}

/// Memory holds the format from address 1, then the arguments, of which the first points to the format.
void checkFormat(std::string_view format) {
  std::string memory = ' ' + std::string(format);
  memory.resize(memory.size() / 8 * 8 + 8);
  const uint64_t arguments = memory.size();
  for (const uint64_t value : {uint64_t{1}, uint64_t{0}, UINT64_MAX, uint64_t{1} << 63, uint64_t{0x8000'0000}}) {
    memory.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  const std::string printed = runtime::formatPrintf(1, arguments, [&](uint64_t address, std::span<std::byte> bytes) {
    if (address > memory.size() || bytes.size() > memory.size() - address) return false;
    std::memcpy(bytes.data(), &memory[address], bytes.size());
    return true;
  });
  const std::string_view plain = format.substr(0, format.find_first_of(std::string_view("%\0", 2)));
  require(printed.starts_with(plain), "text before the first conversion is printed as it is");
}

}  // namespace

void checkProgram(const ir::Program& program) {
  requireValid(program, "what is read");
  const std::string text = ir::print(program);
  requireSame(ir::print(ir::parse(text)), text, "the text form");
  requireSame(ir::print(ir::decode(ir::encode(program))), text, "the binary form");

  ir::Program optimized = program;
  for (size_t i = 0; i < program.kernels.size(); ++i) {
    attempt([&] { checkBinding(port::starterSpec(program.kernels[i], "k.rir"), program, i); });
    transform::optimize(optimized.kernels[i], text.size() % 2 == 0 ? std::optional(Dim3{32, 2}) : std::nullopt);
  }
  requireValid(optimized, "the optimised Program");
}

std::vector<Target> irTargets() {
  return {{"ir_text", textSeeds, checkText, 3000},
          {"ir_binary", binarySeeds, checkBinary, 3000},
          {"printf", formatSeeds, checkFormat, 1000}};
}

}  // namespace rewarp::fuzz
