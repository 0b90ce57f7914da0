#include "transform/fuse.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "ir/memory.h"
#include "ir/rewrite.h"
#include "ir/walk.h"
#include "transform/optimize.h"

namespace rewarp::transform {
namespace {

using namespace ir;
using analysis::Actual;
using analysis::Elementwise;

/// A local variable that stands for one element of a written array. The optimiser then makes values of it.
struct Mirror {
  struct Field {
    uint32_t alignment = UINT32_MAX;
    bool isStored = false;
    Location location;
  };

  Fused::Source source;
  uint64_t stride = 0;
  uint32_t variable = 0;
  std::map<std::pair<uint64_t, Type>, Field> fields;  ///< By offset and type.
};

class Fuser {
 public:
  Fuser(std::span<const Stage> stages, const FusionGroup& group)
      : stages_(stages), group_(group), kernel_(result_.program.kernels.emplace_back()), copies_(stages.size()) {}

  Fused run(const std::function<bool(const Actual&)>& isNeeded) {
    eachStage([&](size_t stage) { declare(stage); });
    eachStage([&](size_t stage) { addMirrors(stage); });
    eachStage([&](size_t stage) { addFields(stage); });

    Builder top(kernel_, kernel_.body.ops);
    const OpId guard = appendGuard(top);
    top.emit(Opcode::Exit);
    Builder out = top.inside(guard);
    wideIndex_ = out.emit(Opcode::SExt, Type::I64, {index_});
    for (const Mirror& mirror : mirrors_) transfer(out, mirror, false);
    eachStage([&](size_t stage) { appendStage(out, stage); });
    for (const Mirror& mirror : mirrors_) {
      if (isNeeded(arrayOf(mirror.source))) {
        transfer(out, mirror, true);
      } else {
        result_.dropped.push_back(mirror.source);
      }
    }
    out.breakFrom(guard);
    optimize(kernel_);
    for (const Fused::Source source : result_.sources) {
      const auto uses = [value = valueOf(source)](const Op& op) { return std::ranges::count(op.operands, value) != 0; };
      result_.isUsed.push_back(anyOp(kernel_, kernel_.body, uses));
    }
    return std::move(result_);
  }

 private:
  void eachStage(const std::function<void(size_t)>& visit) const {
    for (size_t i = 0; i < group_.size; ++i) visit(group_.first + i);
  }

  const Elementwise& formOf(size_t stage) const { return group_.forms[stage - group_.first]; }
  const Parameter& parameterOf(Fused::Source source) const {
    return stages_[source.stage].kernel.parameters[source.parameter];
  }
  const Actual& arrayOf(Fused::Source source) const {
    return stages_[source.stage].dispatch.arguments[source.parameter];
  }
  Value valueOf(Fused::Source source) const { return copies_[source.stage][parameterOf(source).value]; }
  bool isArray(Fused::Source source) const {
    const Parameter& parameter = parameterOf(source);
    return parameter.aggregateSize == 0 && stages_[source.stage].kernel.typeOf(parameter.value) == Type::Ptr;
  }

  Location relocate(size_t stage, Location location) {
    if (location.line == 0) return {};
    std::vector<std::string>& files = result_.program.files;
    const std::string& file = stages_[stage].files[location.file];
    location.file = std::ranges::find(files, file) - files.begin();
    if (location.file == files.size()) files.push_back(file);
    return location;
  }

  /// An array is one parameter, however many stages have it.
  void declare(size_t stage) {
    const Kernel& original = stages_[stage].kernel;
    kernel_.symbol = kernel_.name += (kernel_.name.empty() ? "" : "+") + original.name;
    for (size_t i = 0; i < original.parameters.size(); ++i) {
      const Fused::Source source{stage, i};
      const Parameter& parameter = original.parameters[i];
      const auto twin = std::ranges::find_if(result_.sources, [&](Fused::Source other) {
        return isArray(source) && isArray(other) && arrayOf(source) == arrayOf(other);
      });
      if (twin != result_.sources.end()) {
        copies_[stage].values[parameter.value] = valueOf(*twin);
        continue;
      }
      copies_[stage].values[parameter.value] =
          kernel_.addParameter({.name = fmt::format("{}.{}", parameter.name, stage - group_.first),
                                .aggregateSize = parameter.aggregateSize,
                                .layout = isArray(source) ? Layout{} : parameter.layout},
                               original.typeOf(parameter.value));
      result_.sources.push_back(source);
    }
  }

  Mirror* findMirror(Fused::Source source) {
    const auto it = std::ranges::find_if(
        mirrors_, [&](const Mirror& mirror) { return arrayOf(mirror.source).bits == arrayOf(source).bits; });
    return isArray(source) && it != mirrors_.end() ? &*it : nullptr;
  }

  void addMirrors(size_t stage) {
    for (const Elementwise::Access& access : formOf(stage).accesses) {
      const Fused::Source source{stage, access.parameter};
      if (!access.isStore || findMirror(source) != nullptr) continue;
      const uint64_t stride = access.slot->stride;
      const uint32_t variable = kernel_.addVariable({.name = fmt::format("element{}", mirrors_.size()),
                                                     .space = Variable::Space::Local,
                                                     .size = stride,
                                                     .alignment = 8});
      mirrors_.push_back({source, stride, variable});
    }
  }

  void addFields(size_t stage) {
    const Kernel& original = stages_[stage].kernel;
    for (const Elementwise::Access& access : formOf(stage).accesses) {
      Mirror* mirror = findMirror({stage, access.parameter});
      if (mirror == nullptr) continue;
      const Op& op = original[access.op];
      Mirror::Field& field = mirror->fields[{access.slot->offset, accessType(original, op)}];
      field = {std::min({field.alignment, op.access.alignment, accessSize(original, op)}),
               field.isStored || access.isStore, relocate(stage, op.location)};
    }
  }

  OpId appendGuard(Builder& out) {
    const Value count = kernel_.addParameter({.name = "count"}, Type::I32);
    const Value block = out.leaf(Opcode::BlockId, 0);
    const Value start = out.emit(Opcode::Mul, {block, out.leaf(Opcode::BlockDim, 0)});
    index_ = out.emit(Opcode::Add, {start, out.leaf(Opcode::ThreadId, 0)});
    const OpId guard = out.ifElse(out.emit(Opcode::ULt, {index_, count}));
    out.inside(guard, 1).breakFrom(guard);
    return guard;
  }

  static Value offsetFrom(Builder& out, Value pointer, uint64_t offset) {
    return out.emit(Opcode::PtrAdd, {pointer, out.constant(Type::I64, offset)});
  }

  static Access localAccess(Type type, uint64_t offset) { return {offset % sizeOf(type) == 0 ? sizeOf(type) : 1}; }

  /// Fills a mirror from its array, or writes it back. A load whose value every path replaces is dead code.
  void transfer(Builder out, const Mirror& mirror, bool isWriteBack) {
    const Value element =
        out.emit(Opcode::PtrAdd, {valueOf(mirror.source), out.withConstant(Opcode::Mul, wideIndex_, mirror.stride)});
    for (const auto& [key, field] : mirror.fields) {
      if (isWriteBack && !field.isStored) continue;
      const auto [offset, type] = key;
      out.location = field.location;
      std::pair from{offsetFrom(out, element, offset), Access{field.alignment}};
      std::pair to{offsetFrom(out, out.leaf(Opcode::Address, mirror.variable), offset), localAccess(type, offset)};
      if (isWriteBack) std::swap(from, to);
      out.access(Opcode::Store, {to.first, out.load(type, from.first, from.second)}, to.second);
    }
  }

  void appendStage(Builder& out, size_t stage) {
    for (const Value index : formOf(stage).indices) {
      copies_[stage].values[index] = stages_[stage].kernel.typeOf(index) == Type::I32 ? index_ : wideIndex_;
    }
    const OpId frame = out.block();
    Builder inner = out.inside(frame);
    for (const OpId id : formOf(stage).ops) copy(inner, stage, id, frame);
  }

  void copy(Builder& out, size_t stage, OpId id, OpId frame) {
    const Kernel& original = stages_[stage].kernel;
    const Elementwise& form = formOf(stage);
    const Op& op = original[id];
    Cloner& copies = copies_[stage];
    out.location = relocate(stage, op.location);
    if (op.has(Pure) && (form.indices.contains(op.result()) || form.geometric.contains(op.result()))) return;
    if (op.has(Terminator) && (!op.target || op.target == form.frame)) {
      out.breakFrom(frame);
      return;
    }
    Op twin{.opcode = op.opcode, .immediate = op.immediate, .access = op.access, .location = out.location};
    for (const Value operand : op.operands) twin.operands.push_back(copies[operand]);
    twin.regions.resize(op.regions.size());
    if (op.target) twin.target = copies.targets.at(op.target);
    if (isPlainAccess(op)) redirect(out, stage, id, twin);

    const OpId twinId = copies.targets[id] = out.append(std::move(twin), typesOf(original, op.results));
    for (size_t i = 0; i < op.results.size(); ++i) copies.values[op.results[i]] = kernel_[twinId].results[i];
    for (size_t i = 0; i < op.regions.size(); ++i) {
      for (const Value parameter : op.regions[i].parameters) {
        copies.values[parameter] = kernel_.addLoopParameter(twinId, original.typeOf(parameter));
      }
      Builder inner = out.inside(twinId, i);
      for (const OpId nested : op.regions[i].ops) copy(inner, stage, nested, frame);
    }
  }

  /// Points the copy of an access to a written array at the mirror.
  void redirect(Builder& out, size_t stage, OpId id, Op& twin) {
    const Elementwise::Access& access = *std::ranges::find(formOf(stage).accesses, id, &Elementwise::Access::op);
    const Mirror* mirror = findMirror({stage, access.parameter});
    if (mirror == nullptr) return;
    const Kernel& original = stages_[stage].kernel;
    twin.operands[0] = offsetFrom(out, out.leaf(Opcode::Address, mirror->variable), access.slot->offset);
    twin.access = localAccess(accessType(original, original[id]), access.slot->offset);
  }

  std::span<const Stage> stages_;
  const FusionGroup& group_;
  Fused result_;
  Kernel& kernel_;
  std::vector<Cloner> copies_;  ///< For each stage, what its values and constructs have become.
  std::vector<Mirror> mirrors_;
  Value index_;
  Value wideIndex_;
};

}  // namespace

Fused fuse(std::span<const Stage> stages, const FusionGroup& group,
           const std::function<bool(const Actual&)>& isNeeded) {
  return Fuser(stages, group).run(isNeeded);
}

}  // namespace rewarp::transform
