#include "backend/cpu/execution.h"

#include <fmt/core.h>

#include <chrono>
#include <cstdio>
#include <utility>

#include "backend/cpu/faults.h"
#include "backend/cpu/float_sums.h"
#include "backend/cpu/floating_point.h"
#include "backend/cpu/specialization.h"
#include "backend/cpu/wild_access.h"
#include "backend/cpu/worker_pool.h"
#include "ir/trap.h"
#include "machine/host_shape.h"
#include "runtime/format.h"
#include "support/aligned_bytes.h"

namespace rewarp::cpu {
namespace {

/// What a worker keeps from one launch to the next.
struct Workspace {
  PendingSums& pendingSums() {
    if (!sums)
      sums = std::make_unique<PendingSums>(machine::hostShape().lastLevelBytes.value / WorkerPool::shared().threads());
    return *sums;
  }

  AlignedBytes scratch;
  std::unique_ptr<PendingSums> sums;
};

/// A launch takes it away while it runs, because a `print` function may launch too.
thread_local struct Spare {
  ~Spare() { isGone = true; }

  /// Static destructors run after the main thread's own, and may launch.
  static inline thread_local bool isGone = false;
  Workspace workspace;
} spare;

}  // namespace

/// Each thread has its own, so that a callback knows which one calls.
struct Execution::Context : abi::Context {
  Execution* execution;
  Source* source;
  Alarm* alarm;
  PendingSums* sums = nullptr;

  static const Context& of(const abi::Context* context) { return *static_cast<const Context*>(context); }

  template <typename Call>
  static void inHost(const abi::Context* context, const Call& call) {
    of(context).alarm->shield([&] { call(*of(context).execution); });
  }

  static void onPrint(const abi::Context* context, const char* format, const std::byte* arguments) {
    inHost(context, [&](Execution& execution) { execution.print(format, arguments); });
  }

  static void onTrap(const abi::Context* context, const char* text, uint32_t file, uint32_t line, uint32_t column) {
    inHost(context, [&](Execution& execution) { execution.trap(text, {file, line, column}); });
  }

  static bool onBackoff(const abi::Context* context) {
    inHost(context, [&](Execution&) { of(context).source->backOff(); });
    return of(context).execution->failed();
  }

  static std::byte* onAllocate(const abi::Context* context, uint64_t size) {
    std::byte* address = nullptr;
    inHost(context, [&](Execution& execution) { address = execution.heap().allocate(size); });
    return address;
  }

  static void onFree(const abi::Context* context, std::byte* address, uint32_t file, uint32_t line, uint32_t column) {
    inHost(context, [&](Execution& execution) { execution.free(address, {file, line, column}); });
  }

  static uint64_t onClock(const abi::Context*) {
    return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
  }

  static void onAddFloats(const abi::Context*, float* first, const float* addends, uint32_t count) {
    addAtomically(first, {addends, count});
  }

  static void onEmptyQueue(const abi::Context* context) { of(context).sums->emptyQueue(); }
};

void Execution::work(Source& source) noexcept {
  Alarm alarm;
  Workspace workspace = Spare::isGone ? Workspace() : std::move(spare.workspace);
  Context context{{.arguments = launch_.arguments.data(),
                   .globals = globals_.data(),
                   .grid = {launch_.grid.x / code_.merged, launch_.grid.y, launch_.grid.z},
                   .dynamicSharedBytes = launch_.dynamicSharedBytes,
                   .streamed = parametersToStream(kernel_, launch_),
                   .print = Context::onPrint,
                   .trap = Context::onTrap,
                   .backoff = Context::onBackoff,
                   .allocate = Context::onAllocate,
                   .free = Context::onFree,
                   .clock = Context::onClock,
                   .addFloats = Context::onAddFloats,
                   .emptyQueue = Context::onEmptyQueue},
                  this,
                  &source,
                  &alarm};
  const DefaultFloatingPoint floatingPoint;
  try {
    if (deadline_) alarm.set(*deadline_);
    if (code_.info.queuesFloats != 0) {
      context.sums = &workspace.pendingSums();
      context.queue = &context.sums->queue;
    }
    while (!failed()) {
      const Blocks blocks = source.next();
      if (blocks.count == 0) break;
      run(context, blocks, workspace.scratch);
    }
    if (context.sums != nullptr && !failed()) guard(context, [&] { context.sums->flush(); });
  } catch (...) {
    fail(std::current_exception());
  }
  if (failed()) workspace.sums.reset();
  if (!Spare::isGone) spare.workspace = std::move(workspace);
}

void Execution::run(const Context& context, Blocks blocks, AlignedBytes& scratch) {
  const size_t scratchBytes = code_.info.scratchBytes + launch_.dynamicSharedBytes + abi::kScratchPadding;
  const bool hasPhases = code_.info.resumeOffset != 0;
  const uint64_t count = hasPhases ? 1 : blocks.count;
  for (uint64_t first = blocks.first; first < blocks.first + blocks.count && !failed(); first += count) {
    if (scratch.size() < scratchBytes) scratch = AlignedBytes(scratchBytes, abi::kScratchAlignment);
    const auto start = [&](std::byte* memory) {
      const auto enter = [&] { code_.entry(&context, first, count, memory); };
      guard(context, std::ref(enter));
    };
    hasPhases ? phases_.run(first, scratch, std::ref(start)) : start(scratch.data());
  }
}

void Execution::guard(const Context& context, const std::function<void()>& code) {
  bool inTime = true;
  const auto timedCall = [&] { inTime = context.alarm->run(code); };
  if (const auto access = catchWildAccess(std::ref(timedCall))) fail(describe(*access));
  if (!inTime) fail(describeTimeout(kernel_, launch_));
}

void Execution::fail(Diagnostic fault) {
  if (fault.location.line == 0) fault.location = program_.resolve(kernel_.location);
  fail(std::make_exception_ptr(Error(Failure::KernelFault, std::move(fault))));
}

void Execution::fail(std::exception_ptr failure) {
  if (!failed_.exchange(true)) failure_ = std::move(failure);
}

void Execution::throwIfFailed() const {
  if (failure_) std::rethrow_exception(failure_);
}

void Execution::print(const char* format, const std::byte* arguments) {
  // Nothing can unwind through compiled code.
  try {
    const std::string text = runtime::formatPrintf(format, arguments);
    const std::scoped_lock lock(printing_);
    if (launch_.print) return launch_.print(text);
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
  } catch (...) {
    fail(std::current_exception());
  }
}

void Execution::free(std::byte* address, ir::Location location) {
  if (address == nullptr || heap().free(address)) return;
  fail(Diagnostic{.code = "out_of_bounds",
                  .message = "a thread frees an address that malloc did not give, or that has been freed already",
                  .location = program_.resolve(location),
                  .suggestedFix = "the reference back end names the thread"});
}

void Execution::trap(const char* text, ir::Location location) {
  if (failed()) return;
  if (text != nullptr && text == ir::kStackOverflow) {
    return fail(Diagnostic{.code = "assertion_failed",
                           .message = text,
                           .location = program_.resolve(location),
                           .suggestedFix = ir::kStackOverflowFix});
  }
  fail(Diagnostic{.code = "assertion_failed",
                  .message = text != nullptr ? fmt::format("assertion `{}` failed", text) : "a thread trapped",
                  .location = program_.resolve(location),
                  .suggestedFix = "the reference back end names the thread"});
}

}  // namespace rewarp::cpu
