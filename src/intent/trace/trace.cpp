#include "intent/trace/trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "intent/trace/executor.h"
#include "ir/walk.h"
#include "transform/optimize.h"

namespace rewarp::intent {
namespace {

/// Stands in for the size of a tensor where none is known.
constexpr uint64_t kAnySize = uint64_t{1} << 40;
constexpr uint64_t kMaxThreads = 1024;

/// Calls `visit` with an element's index in each block of a box.
template <typename Visit>
void forEachBlock(int64_t index, const Triple& slope, const Triple& extent, const Visit& visit) {
  for (int64_t z = 0; z < extent[2]; ++z) {
    for (int64_t y = 0; y < extent[1]; ++y) {
      for (int64_t x = 0; x < extent[0]; ++x) visit(index + gain(slope, {x, y, z}));
    }
  }
}

class Tracer {
 public:
  Tracer(const ir::Kernel& kernel, const Shape& shape, Terms& terms, Effort& effort, const TraceOptions& options)
      : stage_{kernel, shape, terms, effort}, options_(options), trace_{planParameters(kernel, shape)} {
    stage_.objects.emplace_back();
    for (uint32_t i = 0; i < kernel.parameters.size(); ++i) addParameter(i);
    for (const ir::Variable& variable : kernel.variables) {
      using enum ir::Variable::Space;
      stage_.objects.push_back({variable.space == Local ? Object::Kind::Local : Object::Kind::Shared, variable.name,
                                variable.space == DynamicShared ? shape.dynamicSharedBytes : variable.size});
    }
    stage_.objects.push_back({Object::Kind::Opaque});
    if (stage_.objects.size() > UINT8_MAX) throw GiveUp("the kernel has too many parameters and variables");
    stage_.assumptions.alignments.assign(stage_.objects.size(), 1);
    stage_.hasRun.resize(kernel.opCount());
    stage_.firstSite = terms.locations.size();
    for (uint32_t i = 0; i < kernel.opCount(); ++i) terms.locations.push_back(kernel[ir::OpId{i}].location);
  }

  Trace run() && {
    coverGrid();
    addSums();
    for (auto& [object, use] : uses_) {
      if (!use.output.patches.empty()) checkBlocksApart(stage_.objects[object], use);
    }
    writeGuard();
    gatherEvidence();
    for (auto& [object, use] : uses_) {
      if (!use.output.patches.empty()) trace_.outputs[stage_.objects[object].number] = std::move(use.output);
    }
    trace_.repeatedStores = std::move(stage_.assumptions.repeatedStores);
    return std::move(trace_);
  }

 private:
  /// What the whole launch does to a tensor.
  struct Use {
    Output output;
    std::vector<Patch> reads;  ///< Of elements that the same block does not write.
    std::map<int64_t, Touch> sums;
    int64_t begin = INT64_MAX;
    int64_t end = 0;
    ir::Location read;
    ir::Location written;
  };

  void addParameter(uint32_t position) {
    const TilePlan::Parameter& parameter = trace_.parameters[position];
    const Shape::Argument& argument = stage_.shape.arguments[position];
    const uint32_t number = options_.numbers.empty() ? position : options_.numbers[position];
    const bool isStruct = stage_.kernel.parameters[position].aggregateSize != 0;
    const Object::Kind kind = isStruct ? Object::Kind::Opaque : Object::Kind::Tensor;
    stage_.objects.push_back({kind, parameter.name, argument.bytes.value_or(kAnySize), parameter.type, number});
    Datum& datum = stage_.arguments.emplace_back(Datum{argument.bits});
    if (parameter.isTensor && (isStruct || argument.bits != 0)) {
      datum = {.object = static_cast<uint8_t>(position + 1)};
    } else if (!parameter.isTensor && isFloat(parameter.type)) {
      datum.term = stage_.terms.scalar(number, parameter.type);
      datum.state = Datum::Bits::FromScalars;
    }
  }

  void coverGrid() {
    const Dim3 grid = stage_.shape.grid;
    Executor executor(stage_);
    std::vector<std::pair<Triple, Triple>> pending{{{}, {grid.x, grid.y, grid.z}}};
    while (!pending.empty()) {
      auto [origin, extent] = pending.back();
      pending.pop_back();
      Box box(stage_.terms.slopes, extent);
      if (options_.eachBlock) box.pinAll();
      record(executor.run(origin, box), box);
      for (int axis = 2; axis >= 0; --axis) {
        const int64_t covered = box.extent()[axis];
        if (covered == extent[axis]) continue;
        auto& [restOrigin, restExtent] = pending.emplace_back(origin, extent);
        restOrigin[axis] += covered;
        restExtent[axis] -= covered;
        extent[axis] = covered;
      }
    }
  }

  void record(std::vector<Touch> touches, const Box& box) {
    stage_.effort.spend(touches.size() * 8);
    std::ranges::sort(touches, {}, [](const Touch& touch) { return std::pair(touch.object, touch.index); });
    std::map<uint8_t, Patch> reads;
    std::map<uint8_t, Patch> writes;
    for (const Touch& touch : touches) {
      Use& use = uses_[touch.object];
      const Span span = spanOf(stage_.terms.slopes[touch.slope], box.extent());
      use.begin = std::min(use.begin, touch.index + static_cast<int64_t>(span.low));
      use.end = std::max(use.end, touch.index + static_cast<int64_t>(span.high) + 1);
      (touch.value == kNoTerm ? use.read : use.written) = touch.location;
      if (touch.accumulator) {
        accumulate(use, touch);
      } else {
        (touch.value == kNoTerm ? reads : writes)[touch.object].writes.push_back(
            {touch.index, touch.slope, touch.value, touch.location});
      }
    }
    for (auto& [object, patch] : reads) uses_[object].reads.push_back({box.extent(), std::move(patch.writes)});
    for (auto& [object, patch] : writes)
      uses_[object].output.patches.push_back({box.extent(), std::move(patch.writes)});
    stage_.effort.requireRoom(stage_.terms.bytes());
  }

  void accumulate(Use& use, const Touch& touch) {
    const Object& object = stage_.objects[touch.object];
    const auto [entry, isFirst] = use.sums.try_emplace(touch.index, touch);
    Touch& sum = entry->second;
    if (sum.accumulator != touch.accumulator || touch.value == kUndefined) {
      throw GiveUp(fmt::format("`{}` depends on the order of atomics", object.name), touch.location);
    }
    const TermId before = isFirst ? stage_.terms.element(object.number, object.element, touch.index, 0) : sum.value;
    sum.value = stage_.terms.apply(*touch.accumulator, object.element, before, touch.value);
  }

  void addSums() {
    for (auto& [object, use] : uses_) {
      if (use.sums.empty()) continue;
      Patch& patch = use.output.patches.emplace_back(Patch{{1, 1, 1}});
      for (const auto& [index, sum] : use.sums) patch.writes.push_back({index, 0, sum.value, sum.location});
    }
  }

  void checkBlocksApart(const Object& object, Use& use) {
    Output& output = use.output;
    stage_.effort.requireRoom(stage_.terms.bytes() + use.end / 8);
    const auto visit = [&](const Patch& patch, bool isWrite) {
      for (auto first = patch.writes.begin(); first != patch.writes.end();) {
        const auto breaks = [](const Write& a, const Write& b) { return b.index != a.index + 1 || b.slope != a.slope; };
        const auto last = std::min(std::adjacent_find(first, patch.writes.end(), breaks), patch.writes.end() - 1);
        const int64_t length = last - first + 1;
        stage_.effort.spend(patch.extent[0] * patch.extent[1] * patch.extent[2] * (1 + length / 64));
        forEachBlock(first->index, stage_.terms.slopes[first->slope], patch.extent, [&](int64_t index) {
          if (output.elements.containsAny(index, length)) {
            throw GiveUp(fmt::format("two blocks may race on `{}`", object.name), first->location);
          }
          if (isWrite) output.elements.insert(index, length);
        });
        first = last + 1;
      }
    };
    for (const Patch& patch : output.patches) visit(patch, true);
    for (const Patch& patch : use.reads) visit(patch, false);
  }

  void writeGuard() {
    using enum Guard::Condition::Kind;
    const std::vector<int64_t> values = stage_.shape.values(stage_.kernel);
    for (uint32_t i = 0; i < values.size(); ++i) {
      const Datum argument = i < stage_.arguments.size() ? stage_.arguments[i] : Datum{};
      if (argument.object != 0) {
        // The kernel may have asked whether it is null. One that has a reach is not.
        if (stage_.objects[argument.object].kind != Object::Kind::Tensor || uses_.contains(argument.object)) continue;
        trace_.guard.conditions.push_back({Size::variable(i) - 1, NotNegative});
      } else if (argument.term == kNoTerm || stage_.assumptions.scalarValues) {
        trace_.guard.conditions.push_back({Size::variable(i) - values[i], Zero});
      }
    }
    for (uint32_t i = 0; i < stage_.arguments.size(); ++i) {
      const uint32_t alignment = stage_.assumptions.alignments[i + 1];
      const int64_t width = sizeOf(trace_.parameters[i].type);
      if (const auto use = uses_.find(i + 1); use != uses_.end()) {
        const bool isWritten = !use->second.output.patches.empty();
        trace_.guard.reaches.push_back({i, use->second.begin * width, use->second.end * width, alignment, isWritten});
      } else if (alignment > 1) {
        trace_.guard.reaches.push_back({i, 0, 0, alignment});
      }
    }
  }

  void gatherEvidence() {
    std::vector<Evidence>& evidence = trace_.evidence;
    const auto add = [&](const std::string& text, ir::Location location) {
      const auto isSame = [&](const Evidence& old) { return old.text == text && old.location.line == location.line; };
      if (location.line != 0 && std::ranges::none_of(evidence, isSame)) evidence.push_back({text, location});
    };
    for (const auto& [object, use] : uses_) {
      add("loads " + stage_.objects[object].name, use.read);
      add("stores " + stage_.objects[object].name, use.written);
    }
    for (const RepeatedStore& store : stage_.assumptions.repeatedStores) {
      add("several threads store the same bits to " + store.object, store.location);
    }
    ir::walk(stage_.kernel, stage_.kernel.body, [&](ir::OpId id) {
      const ir::Op& op = stage_.kernel[id];
      if (!stage_.hasRun[id.index]) return;
      if (op.opcode == ir::Opcode::Barrier) add("orders the block's accesses", op.location);
      if (isShuffle(op.opcode)) add("exchanges values within a warp", op.location);
    });
    std::ranges::sort(evidence, {}, &Evidence::location);
  }

  Stage stage_;
  TraceOptions options_;
  Trace trace_;
  std::map<uint8_t, Use> uses_;  ///< By object.
};

}  // namespace

Trace trace(const ir::Kernel& kernel, const Shape& shape, Terms& terms, Effort& effort, const TraceOptions& options) {
  if (!kernel.rejections.empty()) throw GiveUp(kernel.rejections.front().reason, kernel.rejections.front().location);
  if (shape.grid.count() == 0 || shape.block.count() == 0 || shape.block.count() > kMaxThreads) {
    throw GiveUp("no device accepts this launch");
  }
  ir::Kernel optimized = kernel;
  // The optimiser would otherwise drop a stray or racing access whose value is not used.
  ir::walk(optimized, optimized.body, [&](ir::OpId id) {
    if (optimized[id].has(ir::Reads | ir::Writes)) optimized[id].access.isVolatile = true;
  });
  transform::optimize(optimized, shape.block);
  return Tracer(optimized, shape, terms, effort, options).run();
}

}  // namespace rewarp::intent
