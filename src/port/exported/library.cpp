#include "port/exported/library.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "backend/cpu/compilation.h"
#include "backend/cpu/specialization.h"
#include "port/call/callable.h"
#include "port/exported/header.h"
#include "runtime/compiler.h"
#include "runtime/rejections.h"
#include "support/files.h"

namespace rewarp::port {
namespace {

/// A packed call has no keywords to give a symbol with.
void requireSymbols(const Spec& spec, const Signature& signature) {
  for (size_t i = 0; i < spec.symbols.size(); ++i) {
    const Symbol& symbol = spec.symbols[i];
    if (symbol.definition || signature.followsPackedCall(i)) continue;
    symbol.origin.fail("missing_symbol",
                       fmt::format("`{}` has no value, and is no parameter and in no shape", symbol.name),
                       fmt::format("add `{0}: VALUE` to the spec's `symbols`, or pass --set {0}=VALUE", symbol.name));
  }
}

bool followsCall(const Expression& expression, const Spec& spec, const Signature& signature) {
  return std::ranges::any_of(expression.symbols(), [&](size_t symbol) {
    const std::optional<Expression>& definition = spec.symbols[symbol].definition;
    return signature.followsPackedCall(symbol) || (definition && followsCall(*definition, spec, signature));
  });
}

std::vector<Dim3> chooseBlocks(const Spec& spec, const Signature& signature, std::vector<Dim3> blocks,
                               std::vector<Diagnostic>& warnings) {
  constexpr const char* kFix = "add --block X[,Y[,Z]] for each size that calls will need";
  const LaunchSpec& launch = spec.launch;
  const SymbolValues values = spec.values();
  const bool isChosen = !blocks.empty();
  if (std::ranges::all_of(launch.block, [&](const Expression& extent) { return extent.isKnown(values); })) {
    blocks.push_back(LaunchSpec{.grid = {Expression::constant(1)}, .block = launch.block}.evaluate(values).block);
  }
  if (blocks.empty()) launch.origin.fail("missing_symbol", "the block's size depends on a symbol with no value", kFix);
  const auto varies = [&](const Expression& extent) { return followsCall(extent, spec, signature); };
  if (!isChosen && std::ranges::any_of(launch.block, varies)) {
    const auto [x, y, z] = blocks.front();
    warnings.push_back(launch.origin.diagnostic(
        "fixed_block",
        fmt::format("the block's size depends on the call, and the library refuses any but {},{},{}", x, y, z), kFix));
    warnings.back().severity = Severity::Warning;
  }
  return blocks;
}

std::vector<cpu::Variant> chooseVariants(const Binding& binding, std::span<const Dim3> blocks) {
  const std::vector<const void*> arguments(binding.kernel().parameters.size());
  const std::vector<runtime::Buffer> globals(binding.program().globals.size());
  std::vector<cpu::Variant> variants;
  for (const Dim3& block : blocks) {
    if (std::ranges::count(variants, block, &cpu::Variant::block) != 0) continue;
    runtime::validateLaunch(binding.program(), binding.kernel(),
                            {.block = block, .arguments = arguments, .globals = globals});
    std::ranges::copy(cpu::allVariants(binding.kernel(), block), std::back_inserter(variants));
  }
  return variants;
}

/// See cpu::LibraryOptions::parameters.
std::string typeLettersOf(const Signature& signature) {
  std::string letters;
  for (const Signature::Slot& slot : signature.packedSlots()) {
    if (slot.scalar == nullptr) {
      letters += 'P';
      continue;
    }
    const DataType type = plainTypeOf(slot.scalar->type);
    letters += (isFloat(type) ? "--fd" : "bhiq")[std::countr_zero(sizeOf(type))];
  }
  return letters;
}

}  // namespace

Library exportLibrary(Description description, const ExportOptions& options) {
  const Binding binding = description.bind();
  runtime::throwIfRejected(binding.program(), binding.kernel());
  const Signature signature(binding);
  requireSymbols(binding.spec(), signature);
  const LibraryNames names(options.name.empty() ? binding.kernel().name : options.name);
  Library library{
      .header = headerOf(names, binding.spec(), signature), .packedName = names.packed, .function = names.function};
  description.variants =
      chooseVariants(binding, chooseBlocks(binding.spec(), signature, options.blocks, library.warnings));

  const TemporaryDirectory work;
  const std::string processor = options.processor.empty() ? cpu::requestedProcessor() : options.processor;
  writeFile(work.path() / "description", description.encode());
  std::vector<std::string> arguments{"library",
                                     "-o=" + (work.path() / "library.so").string(),
                                     "--description=" + (work.path() / "description").string(),
                                     "--name=" + names.packed,
                                     "--function=" + names.function,
                                     "--parameters=" + typeLettersOf(signature),
                                     "--processor=" + processor};
  for (size_t i = 0; i < description.variants.size(); ++i) {
    const cpu::Compilation compilation(binding.program(), 0,
                                       {.variant = description.variants[i], .processor = processor});
    writeFile(arguments.emplace_back(work.path() / fmt::format("{}.o", i)),
              compilation.runForObject(std::to_string(i)));
  }
  runtime::runCompiler(std::move(arguments));
  library.contents = readFile(work.path() / "library.so");
  return library;
}

}  // namespace rewarp::port
