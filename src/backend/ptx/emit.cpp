#include "backend/ptx/emit.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "api/problems.h"
#include "api/target.h"
#include "api/types.h"
#include "backend/device/failures.h"
#include "backend/ptx/backend.h"
#include "backend/ptx/compilation.h"
#include "backend/ptx/select/names.h"
#include "ir/walk.h"
#include "runtime/launch.h"
#include "support/strings.h"

namespace rewarp::nvptx {
namespace {

bool isArray(const ir::Kernel& kernel, size_t index) {
  const ir::Parameter& parameter = kernel.parameters[index];
  return kernel.typeOf(parameter.value) == ir::Type::Ptr && parameter.aggregateSize == 0;
}

/// Arrays that may overlap have the same made-up address.
bool isDisjoint(const ir::Kernel& kernel, const intent::Shape& shape) {
  std::set<uint64_t> addresses;
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    const uint64_t address = shape.arguments[i].bits;
    if (isArray(kernel, i) && address != 0 && !addresses.insert(address).second) return false;
  }
  return true;
}

uint64_t countOps(const ir::Kernel& kernel) {
  uint64_t count = 0;
  walk(kernel, kernel.body, [&](ir::OpId) { ++count; });
  return count;
}

void countInstructions(const std::string& text, PtxStatistics& statistics) {
  for (const std::string& line : linesOf(text)) {
    if (!line.starts_with('\t') || line.find(';') == std::string::npos) continue;
    std::istringstream words(line.substr(0, line.find(';')));
    std::string word;
    while (words >> word && word.starts_with('@')) continue;
    if (word.empty() || word[0] < 'a' || word[0] > 'z') continue;
    ++statistics.instructions;
    ++statistics.byInstruction[word];
  }
}

/// All that is decided before code generation.
class Emission {
 public:
  Emission(const ir::Program& program, const PtxOptions& options, const std::optional<intent::Shape>& shape)
      : program_(program), kernel_(program.kernels[0]), options_{&findArchitecture(options.arch)} {
    options_.optimize = options.optimize;
    if (shape || options.block) options_.block = shape ? shape->block : api::toDim3(*options.block);
    options_.isDisjoint = shape && isDisjoint(kernel_, *shape);
    check(shape);
    lowered_ = lower(program, options_);
    if (const std::optional<ir::Location> location = findMultiplication(kernel_))
      considerTensorCores(*location, options, shape);
    if (shape && (proved_ || gainsFromMultiples(lowered_, options_))) multiples_ = multiplesOf(kernel_, *shape);
    if (proved_) noteTensorCores();
    // What gains nothing from the launch's alignment does not assume it, and yet is not blocked for the want of it.
    addFindings(multiples_, true);
    addFindings(shape ? multiplesOf(kernel_, *shape) : multiples_, false);
  }

  std::vector<PtxFinding> findings() const {
    using Key = std::tuple<uint32_t, uint32_t, Pattern, bool, std::string>;
    std::map<Key, PtxFinding> merged;
    for (const auto& [pattern, location, isApplied, detail, instruction, bytes] : findings_) {
      const PtxFinding first{std::string(nameOf(pattern)),
                             api::toLocation(program_.resolve(location)),
                             isApplied,
                             detail,
                             instruction,
                             bytes,
                             0};
      ++merged.try_emplace({location.file, location.line, pattern, !isApplied, detail}, first).first->second.count;
    }
    std::vector<PtxFinding> sorted;
    sorted.reserve(merged.size());
    for (auto& [key, finding] : merged) sorted.push_back(std::move(finding));
    return sorted;
  }

  std::vector<std::string> assumptions() const {
    std::vector<std::string> all;
    if (const std::optional<Dim3> block = options_.block)
      all.push_back(fmt::format("a block is {} x {} x {}", block->x, block->y, block->z));
    if (options_.isDisjoint) all.emplace_back("no array overlaps another");
    for (size_t i = 0; i < multiples_.size(); ++i) {
      if (multiples_[i] == 1) continue;
      const std::string& name = kernel_.parameters[i].name;
      all.push_back(isArray(kernel_, i) ? fmt::format("{} is aligned to {} bytes", name, multiples_[i])
                                        : fmt::format("{} is a multiple of {}", name, multiples_[i]));
    }
    if (lowered_.isCooperative) all.emplace_back("the launch is cooperative");
    return all;
  }

  PtxModule compile() const {
    PtxModule module{.text = fmt::format("// {}, compiled by rewarp.\n", toPlainText(kernel_.name)),
                     .entry = entryName(kernel_),
                     .isCooperative = lowered_.isCooperative,
                     .assumptions = assumptions(),
                     .findings = findings(),
                     .statistics = {countOps(kernel_), countOps(lowered_.program.kernels[0])}};
    for (const std::string& assumption : module.assumptions)
      module.text += fmt::format("// It assumes that {}.\n", toPlainText(assumption));
    if (proved_) {
      const auto& entry =
          module.tensorCoreEntry.emplace(PtxModule::TensorCoreEntry{module.entry + Product::kEntrySuffix,
                                                                    {static_cast<uint32_t>(proved_->product.blocks())},
                                                                    {Product::kThreads}});
      module.text += fmt::format(
          "// {} is the same for this launch's integers alone, as an {}.\n// Its grid is {} and its block {}.\n",
          entry.name, proved_->describe(), entry.grid.x, entry.block.x);
    }
    module.text += '\n' + Compilation(lowered_, options_, multiples_, proved_ ? &*proved_ : nullptr).run();
    countInstructions(module.text, module.statistics);
    return module;
  }

 private:
  void check(const std::optional<intent::Shape>& shape) const {
    const Architecture& architecture = *options_.architecture;
    const std::vector<Diagnostic> gaps = api::findGaps(program_, kernel_, capabilitiesOf(architecture));
    if (!gaps.empty()) throw Error(Failure::Unsupported, gaps);
    const std::vector<const void*> arguments(kernel_.parameters.size());
    const std::vector<runtime::Buffer> globals(program_.globals.size());
    const uint32_t dynamicBytes = shape ? shape->dynamicSharedBytes : 0;
    runtime::validateLaunch(
        program_, kernel_,
        {shape ? shape->grid : Dim3{}, options_.block.value_or(Dim3{}), dynamicBytes, arguments, {}, globals});
    if (const uint64_t bytes = api::staticSharedBytes(kernel_) + dynamicBytes; bytes > architecture.sharedBytes) {
      device::exceeds(architecture.name, "bytes of shared memory", bytes, architecture.sharedBytes, program_);
    }
  }

  void addFindings(const std::vector<uint32_t>& multiples, bool applied) {
    ir::Kernel kernel = lowered_.program.kernels[0];
    for (Finding& finding :
         select(lowered_.program, kernel, {options_.architecture, options_.block, multiples}).findings) {
      if (finding.isApplied == applied) findings_.push_back(std::move(finding));
    }
  }

  void considerTensorCores(ir::Location location, const PtxOptions& options,
                           const std::optional<intent::Shape>& shape) {
    std::variant<ProvedProduct, std::string> proof =
        !options.optimize     ? "without the optimiser, the kernel's own code stays"
        : !options.substitute ? "substitution is off"
        : !shape              ? "a proof needs a launch"
                              : proveProduct(program_, *shape, *options_.architecture, options.allowsTf32);
    if (auto* reason = std::get_if<std::string>(&proof))
      return findings_.push_back({Pattern::TensorCore, location, false, *reason});
    proved_ = std::get<ProvedProduct>(std::move(proof));
  }

  void noteTensorCores() {
    const Product& product = proved_->product;
    const ir::Location location = proved_->epilogue.location;
    const bool isAmpere = options_.architecture->isAmpere();
    findings_.push_back({Pattern::TensorCore, location, true,
                         "it is proved a matrix product, and runs as an " + proved_->describe(), "mma.sync"});
    findings_.push_back({Pattern::AsyncCopy, location, true, "ldmatrix feeds the tensor cores", "ldmatrix"});
    for (const Product::Factor* factor : {&product.left, &product.right}) {
      const std::string tiles = fmt::format("the product's tiles of `{}`", kernel_.parameters[factor->parameter].name);
      if (isAmpere && product.isChunked(*factor, multiples_[factor->parameter], true)) {
        findings_.push_back(
            {Pattern::AsyncCopy, location, true, tiles + " arrive a stage ahead", "cp.async", kWidestAccess});
      } else {
        findings_.push_back({Pattern::AsyncCopy, location, false,
                             tiles + " pass through registers: " +
                                 (isAmpere ? "its lines are not dense and aligned to 16 bytes"
                                           : fmt::format("{} has no cp.async", options_.architecture->name))});
      }
    }
  }

  const ir::Program& program_;
  const ir::Kernel& kernel_;
  LowerOptions options_;
  Lowered lowered_;
  std::optional<ProvedProduct> proved_;
  std::vector<uint32_t> multiples_;
  std::vector<Finding> findings_;
};

}  // namespace

PtxModule emit(const ir::Program& program, const PtxOptions& options, const std::optional<intent::Shape>& shape) {
  return Emission(program, options, shape).compile();
}

PtxAudit audit(const ir::Program& program, const PtxOptions& options, const std::optional<intent::Shape>& shape) {
  const auto plan = [&](bool optimize) {
    PtxOptions own = options;
    own.optimize = optimize;
    return Emission(program, own, shape);
  };
  const Emission optimized = plan(true);
  return {plan(false).findings(), optimized.findings(), optimized.assumptions()};
}

}  // namespace rewarp::nvptx
