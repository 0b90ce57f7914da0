#include "backend/device/log_writer.h"

#include <algorithm>
#include <utility>

#include "analysis/provenance.h"
#include "backend/device/failures.h"
#include "backend/simt/patterns.h"
#include "ir/walk.h"

namespace rewarp::device {

using namespace ir;
using enum Opcode;
using Kind = analysis::Object::Kind;

namespace {

constexpr Access kCounter{.alignment = 4, .order = Order::Relaxed};

Value advance(Builder& b, Value pointer, uint64_t bytes) {
  return b.emit(PtrAdd, {pointer, b.constant(Type::I64, bytes)});
}

void store(Builder& b, Value address, Value value) {
  b.access(Store, {address, value}, {.alignment = sizeOf(b.kernel().typeOf(value))});
}

}  // namespace

uint32_t LogWriter::addSite(Log::Site site) {
  if (!parameter_) {
    log_.globals = program_.globals.size();
    log_.parameters = kernel_.parameters.size();
    parameter_ = kernel_.addParameter({.name = "log", .isDisjoint = true}, Type::Ptr);
  }
  log_.sites.push_back(std::move(site));
  return log_.sites.size();
}

Value LogWriter::at(Builder& b, uint32_t offset) const { return advance(b, parameter_, offset); }

void LogWriter::noteFailure(Builder& b, uint32_t site, Value text) const {
  const Value none = b.constant(Type::I32, 0);
  const Value earlier = b.access(AtomicCas, {at(b, Log::kFailureAt), none, b.constant(Type::I32, site)}, kCounter);
  if (text)
    simt::when(b, b.emit(Eq, {earlier, none}), [&](Builder& first) { store(first, at(first, Log::kTextAt), text); });
}

void LogWriter::fail(Builder& b, Failure failure, Diagnostic diagnostic) {
  noteFailure(b, addSite({.location = b.location, .failure = {{failure, std::move(diagnostic)}}}), {});
}

/// The count stops growing once the log is full, so that it cannot wrap.
void LogWriter::appendRecord(Builder& b, const Op& print, uint32_t argumentBytes) {
  const uint32_t site = addSite({print.location, (argumentBytes + 7) / 8 * 8});
  const uint32_t size = Log::kRecordHead + log_.sites.back().argumentBytes;
  log_.prints = true;
  const Value counter = at(b, Log::kUsedAt);
  simt::when(b, b.withConstant(ULe, b.load(Type::I32, counter, kCounter), Log::kCapacity), [&](Builder& open) {
    const Value used = open.access(AtomicAdd, {counter, open.constant(Type::I32, size)}, kCounter);
    simt::when(open, open.withConstant(ULt, used, Log::kCapacity), [&](Builder& in) {
      const Value record = in.emit(PtrAdd, {at(in, log_.headerSize()), in.emit(ZExt, Type::I64, {used})});
      store(in, record, in.constant(Type::I32, site));
      simt::when(in, in.withConstant(ULe, in.withConstant(Add, used, size), Log::kCapacity), [&](Builder& fits) {
        store(fits, advance(fits, record, 8), print.operands[0]);
        for (uint32_t offset = 0; offset + 4 <= argumentBytes; offset += 4) {
          store(fits, advance(fits, record, Log::kRecordHead + offset),
                fits.load(Type::I32, advance(fits, print.operands[1], offset), {.alignment = 4}));
        }
      });
    });
  });
}

/// One thread of the grid does it.
void LogWriter::noteAddresses(const std::vector<bool>& isNamed) {
  if (std::ranges::count(isNamed, true) == 0) return;
  std::vector<OpId> prologue;
  Builder b(kernel_, prologue, kernel_.location);
  Value position = b.constant(Type::I32, 0);
  for (int axis = 0; axis < 3; ++axis) {
    position = b.emit(Or, {position, b.emit(Or, {b.leaf(ThreadId, axis), b.leaf(BlockId, axis)})});
  }
  simt::when(b, b.withConstant(Eq, position, 0), [&](Builder& first) {
    for (uint32_t i = 0; i < isNamed.size(); ++i) {
      if (!isNamed[i]) continue;
      store(first, at(first, Log::kAddressesAt + 8 * i),
            i < log_.globals ? first.leaf(GlobalAddress, i) : kernel_.parameters[i - log_.globals].value);
    }
  });
  kernel_.body.ops.insert(kernel_.body.ops.begin(), prologue.begin(), prologue.end());
}

void LogWriter::replacePrintsAndTraps() {
  if (!anyOp(kernel_, kernel_.body, [](const Op& op) { return op.opcode == Print || op.opcode == Trap; })) return;
  const analysis::Provenance provenance(kernel_);
  const size_t globals = program_.globals.size();
  std::vector<bool> isNamed(globals + kernel_.parameters.size());
  const auto name = [&](Value pointer) {
    for (const analysis::Object object : provenance.of(pointer)) {
      if (object.kind == Kind::Global) isNamed[object.index] = true;
      if (object.kind == Kind::Parameter) isNamed[globals + object.index] = true;
    }
  };
  // What `%s` prints is stored among printf's arguments.
  walk(kernel_, kernel_.body, [&](OpId id) {
    const Op& op = kernel_[id];
    if (op.opcode == Print || op.opcode == Trap) name(op.operands[0]);
    if (op.opcode == Store && provenance.staysInBlock(op.operands[0])) name(op.operands[1]);
  });
  for (uint32_t i = 0; i < globals; ++i) {
    if (program_.globals[i].space == Global::Space::Literal && provenance.escapes({Kind::Global, i})) isNamed[i] = true;
  }
  const auto bytesOfArguments = [&](const Op& print) -> uint32_t {
    const std::vector<analysis::Object>& objects = provenance.of(print.operands[1]);
    if (objects.empty()) return 0;
    const Op* buffer = kernel_.definition(print.operands[1], Address);
    if (buffer == nullptr)
      lacks("the device", "a `print` whose arguments are not a variable", program_, print.location);
    return kernel_.variables[buffer->immediate].size;
  };

  walkRegions(kernel_, kernel_.body, [&](Region& region) {
    for (const OpId id : std::exchange(region.ops, {})) {
      const Op& op = kernel_[id];
      Builder b(kernel_, region.ops, op.location);
      if (op.opcode != Print && op.opcode != Trap) {
        b.append(id);
        continue;
      }
      if (op.opcode == Print) {
        appendRecord(b, op, bytesOfArguments(op));
        continue;
      }
      noteFailure(b, addSite({op.location}), op.operands[0]);
      b.emit(Exit);
      return;
    }
  });
  noteAddresses(isNamed);
}

}  // namespace rewarp::device
