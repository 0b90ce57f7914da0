#include "api/check_call.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "api/problems.h"
#include "api/program.h"
#include "api/snapshot.h"
#include "api/target.h"
#include "api/types.h"
#include "runtime/launch.h"
#include "support/rounding.h"

namespace rewarp::api {
namespace {

constexpr uint32_t kDefaultThreads = 256;

std::string bytesOf(uint64_t bits, size_t size) { return {reinterpret_cast<const char*>(&bits), size}; }

/// None if `type` cannot hold it.
std::optional<std::string> convertInteger(const Argument::Scalar& scalar, Type type) {
  uint64_t bits = 0;
  std::memcpy(&bits, scalar.bytes.data(), scalar.bytes.size());
  const int64_t value = isSigned(*scalar.type) ? ir::signExtend(bits, toIr(*scalar.type)) : 0;
  const uint64_t highest = ir::allOnes(toIr(type)) >> (isSigned(type) ? 1 : 0);
  const bool fits = value < 0 ? isSigned(type) && static_cast<uint64_t>(~value) <= highest : bits <= highest;
  return fits ? std::optional(bytesOf(value < 0 ? value : bits, sizeOf(type))) : std::nullopt;
}

std::string describe(const Parameter& parameter) {
  if (!parameter.type) return fmt::format("a struct of {} bytes", parameter.size);
  if (parameter.element) return fmt::format("an array of {}", nameOf(*parameter.element));
  return parameter.type == Type::Pointer ? "an array" : fmt::format("a value of type {}", nameOf(*parameter.type));
}

class Checker {
 public:
  Checker(Pipeline::State& pipeline, CheckedCall call)
      : pipeline_(pipeline),
        parameters_(pipeline.signature().parameters),
        target_(pipeline.capabilities),
        call_(std::move(call)) {}

  CheckedCall check(const std::vector<Argument>& arguments) {
    if (arguments.size() != parameters_.size()) {
      std::string names;
      for (const Parameter& parameter : parameters_) names += (names.empty() ? "" : ", ") + parameter.name;
      badCall(fmt::format("it takes {} arguments, not {}", parameters_.size(), arguments.size()),
              "pass these: " + names);
    }
    for (size_t i = 0; i < arguments.size(); ++i) bind(parameters_[i], arguments[i]);
    checkOverlaps();
    return checkLaunch();
  }

  CheckedCall checkLaunch() {
    checkPolicy();
    chooseGeometry();
    chooseForm();
    return std::move(call_);
  }

 private:
  [[noreturn]] void fail(Failure failure, const char* code, std::string_view reason, std::string fix) const {
    const Signature& kernel = pipeline_.signature();
    refuse(failure, code, fmt::format("cannot launch `{}`: {}", kernel.name, reason), std::move(fix), kernel.location);
  }

  [[noreturn]] void badCall(std::string_view reason, std::string fix) const {
    fail(Failure::BadInput, "bad_call", reason, std::move(fix));
  }

  [[noreturn]] void mismatch(const Parameter& parameter, std::string_view given) const {
    badCall(fmt::format("`{}` is {}, not {}", parameter.name, describe(parameter), given),
            "pass " + describe(parameter));
  }

  [[noreturn]] void lacking(const char* code, std::string_view what, const char* fix) const {
    fail(Failure::Unsupported, code, fmt::format("the {} back end {}", pipeline_.backend->name(), what), fix);
  }

  void bind(const Parameter& parameter, const Argument& argument) {
    if (parameter.holdsPointers && !target_.usesHostMemory) {
      lacking("unsupported_construct", fmt::format("cannot follow the host's pointers in `{}`", parameter.name),
              "pass each array as an argument of its own");
    }
    Slot& slot = call_.slots.emplace_back();
    if (const auto* scalar = std::get_if<Argument::Scalar>(&argument.content)) {
      slot.scalar = convert(parameter, *scalar);
      return;
    }
    if (const auto* resident = std::get_if<Resident>(&argument.content)) slot.resident = *resident;
    const Array& array = slot.resident ? slot.resident->array() : std::get<Array>(argument.content);
    checkArray(parameter, array);
    slot.array = {const_cast<std::byte*>(array.bytes.data()), array.bytes.size()};
    slot.isWritten = parameter.isWritten;
    if (const std::optional<Type> element = parameter.element ? parameter.element : array.element;
        element && slot.isWritten) {
      longestOutput_ = std::max<uint64_t>(longestOutput_.value_or(0), slot.array.size() / sizeOf(*element));
    }
  }

  std::string convert(const Parameter& parameter, const Argument::Scalar& scalar) const {
    const bool isTyped = scalar.type && sizeOf(*scalar.type) == scalar.bytes.size();
    if (isTyped && isInteger(*scalar.type) && parameter.type && isInteger(*parameter.type)) {
      if (const std::optional<std::string> bytes = convertInteger(scalar, *parameter.type)) return *bytes;
      badCall(fmt::format("the value of `{}` does not fit in {}", parameter.name, nameOf(*parameter.type)),
              "pass one that does");
    }
    if (parameter.type == Type::Pointer || scalar.bytes.size() != parameter.size ||
        (scalar.type && scalar.type != parameter.type)) {
      mismatch(parameter, isTyped ? fmt::format("a value of type {}", nameOf(*scalar.type))
                                  : fmt::format("a value of {} bytes", scalar.bytes.size()));
    }
    return scalar.bytes;
  }

  void checkArray(const Parameter& parameter, const Array& array) const {
    if (parameter.type != Type::Pointer) mismatch(parameter, "an array");
    if (parameter.element && array.element && array.element != parameter.element) {
      mismatch(parameter, fmt::format("of {}", nameOf(*array.element)));
    }
    const uint32_t width = sizeOf(parameter.element.value_or(Type::U8));
    if (array.bytes.size() % width != 0 || reinterpret_cast<uintptr_t>(array.bytes.data()) % width != 0) {
      badCall(fmt::format("the address and size of `{}` must be multiples of {}", parameter.name, width),
              "pass whole, aligned elements");
    }
    if (parameter.isWritten && !array.isWritable) {
      badCall(fmt::format("it writes `{}`, whose array is const", parameter.name), "pass one that may be written");
    }
  }

  void checkOverlaps() const {
    for (size_t i = 0; i < parameters_.size(); ++i) {
      for (size_t j = 0; j < i; ++j) {
        const Slot& a = call_.slots[j];
        const Slot& b = call_.slots[i];
        if (!(a.isWritten || b.isWritten) || !a.overlaps(b)) continue;
        const std::string overlap = fmt::format("`{}` and `{}` overlap", parameters_[j].name, parameters_[i].name);
        if (parameters_[i].isRestrict || parameters_[j].isRestrict) {
          badCall(overlap + ", which the kernel forbids", "pass separate arrays");
        }
        if ((a.resident || b.resident) && !a.isSameResident(b)) {
          badCall(overlap + ", and one is Resident", "pass the same Resident for both, or separate arrays");
        }
      }
    }
  }

  void checkPolicy() const {
    const Policy& policy = call_.policy;
    if (policy.timeout && !(policy.timeout->count() > 0))
      badCall("the timeout is not positive", "leave it out for none");
    if (policy.timeout && !target_.hasTimeout) lacking("unsupported_policy", "cannot stop a kernel", "set no timeout");
    if (policy.speculation == Mode::Force && !target_.speculates) {
      lacking("unsupported_policy", "does not speculate", "leave speculation to Auto");
    }
    const ir::Op* op = pipeline_.leastAccurate;
    if (!policy.maxUlps || op == nullptr || ulpsOf(op->opcode, target_) <= *policy.maxUlps) return;
    refuse(Failure::Unsupported, "unsupported_policy",
           fmt::format("`{}` may be {} ulps out on the {} back end, and the budget is {}", ir::nameOf(op->opcode),
                       ulpsOf(op->opcode, target_), pipeline_.backend->name(), *policy.maxUlps),
           "raise the budget, or use the reference back end",
           toLocation(irOf(pipeline_.program).resolve(op->location)));
  }

  void chooseGeometry() {
    const ir::Program& program = irOf(pipeline_.program);
    const ir::Kernel& kernel = program.kernels[0];
    const uint32_t bound = kernel.maxThreads != 0 ? kernel.maxThreads : kDefaultThreads;
    call_.block = call_.policy.block.value_or(Extent{std::min({kDefaultThreads, bound, target_.maxThreads})});

    const std::vector<const void*> arguments(parameters_.size());
    const std::vector<runtime::Buffer> globals(program.globals.size());
    runtime::validateLaunch(program, kernel,
                            {toDim3(call_.policy.grid.value_or(Extent{})),
                             toDim3(call_.block),
                             call_.policy.sharedBytes,
                             arguments,
                             {},
                             globals});
    if (call_.block.count() > target_.maxThreads) {
      lacking("exceeds_limit", fmt::format("allows {} threads in a block", target_.maxThreads),
              "use smaller blocks, or the cpu back end");
    }
    if (staticSharedBytes(kernel) + call_.policy.sharedBytes > target_.maxSharedBytes) {
      lacking("exceeds_limit", fmt::format("allows {} bytes of shared memory", target_.maxSharedBytes),
              "use smaller tiles, or the cpu back end");
    }
    call_.grid = call_.policy.grid ? *call_.policy.grid : coverOutputs();
  }

  Extent coverOutputs() const {
    const uint64_t blocks = divideUp(longestOutput_.value_or(0), call_.block.count());
    if (!longestOutput_ || blocks > INT32_MAX || call_.block.count() != call_.block.x) {
      fail(Failure::BadInput, "invalid_launch", "no grid follows from its arrays and its block", "set Policy::grid");
    }
    return {static_cast<uint32_t>(blocks)};
  }

  void chooseForm() {
    const Extent grid = call_.grid;
    const Extent limit = target_.maxGrid;
    const bool fits = grid.x <= limit.x && grid.y <= limit.y && grid.z <= limit.z;
    const Mode mode = call_.policy.persistent;
    if (mode != Mode::Force && fits) {
      call_.executable = pipeline_.executable.get();
      return;
    }
    if (mode == Mode::Off || (mode == Mode::Auto && target_.persistentBlocks == 0)) {
      lacking("exceeds_limit", fmt::format("allows a grid of {} x {} x {}", limit.x, limit.y, limit.z),
              "use a smaller grid");
    }
    call_.executable = &pipeline_.persistentForm();
    call_.persistentBlocks = std::min<uint64_t>({grid.count(), target_.persistentBlocks, limit.x});
    for (const uint32_t extent : {grid.x, grid.y, grid.z}) call_.slots.push_back({bytesOf(extent, sizeof extent)});
  }

  Pipeline::State& pipeline_;
  const std::vector<Parameter>& parameters_;
  const Capabilities& target_;
  CheckedCall call_;
  std::optional<uint64_t> longestOutput_;
};

}  // namespace

bool Slot::overlaps(const Slot& other) const { return overlap(array, other.array); }

CheckedCall checkCall(Pipeline::State& pipeline, const std::vector<Argument>& arguments, const Policy& policy) {
  return Checker(pipeline, {.policy = policy}).check(arguments);
}

CheckedCall checkBoundCall(Pipeline::State& pipeline, CheckedCall call) {
  return Checker(pipeline, std::move(call)).checkLaunch();
}

}  // namespace rewarp::api
