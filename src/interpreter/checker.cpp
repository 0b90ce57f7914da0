#include "interpreter/checker.h"

#include <algorithm>
#include <cstring>

namespace rewarp::interpreter {
namespace {

/// No instruction of a GPU needs more, whatever the type promises.
constexpr uint32_t kMaxAlignment = 16;

bool releases(ir::Order order) { return order >= ir::Order::Release; }

}  // namespace

void Checker::reportUndefined(const Step& step, const Shadow& shadow, Use use) {
  const Origin& origin = run_.origins[run_.origins.afterUse(step, shadow.origin)];
  const auto describe = [&] { return run_.wording.uninitialized(step, origin, use); };
  if (origin.object && origin.object->kind != Object::Kind::Local) {
    run_.faults.suspect(origin.site, describe);
  } else {
    run_.faults.report(Fault::UninitializedRead, origin.site, describe);
  }
}

Place Checker::locate(const Step& step, uint64_t address, const Shadow& pointer) {
  requireDefined(step, pointer, Use::Address);
  const Instruction& access = step.instruction;
  const Site site = step.thread.site;
  const uint32_t size = sizeOf(access.type);
  const Object* object = run_.memory.objectOf(address, pointer.object);
  if (!object || !object->holds(address, size)) {
    run_.faults.report(Fault::OutOfBounds, site, [&] { return run_.wording.outOfBounds(step, object, address); });
    return {};
  }
  if (access.action != Action::Load && !object->isWritable()) {
    run_.faults.report(Fault::OutOfBounds, site, [&] { return run_.wording.readOnly(step, *object, address); });
    return {};
  }
  const uint32_t alignment =
      std::clamp(access.op->access.alignment, access.action == Action::Update ? size : 1, kMaxAlignment);
  if ((address & (alignment - 1)) != 0) {
    run_.faults.report(Fault::MisalignedAccess, site,
                       [&] { return run_.wording.misaligned(step, *object, address, alignment); });
  }
  return run_.memory.place(*object, address, step.block.variables, step.thread.index);
}

Shadow Checker::load(const Step& step, const Place& place, const Shadow& pointer) {
  if (!place.storage) return {.taint = decisive(pointer.taint)};
  Shadow result = contents(step, place);
  if (step.instruction.role != Role::Plain) result.taint |= poll(step, place, false);
  result.taint |= decisive(pointer.taint) | checkRaces(step, place, false);
  return result;
}

void Checker::store(const Step& step, const Place& place, const Shadow& pointer, Shadow value, bool changed) {
  // Bytes that had no value get one, even if it is what the host's memory happened to hold.
  if (!changed && !place.object->initialized) {
    changed = place.storage->read(place.offset, sizeOf(step.instruction.type)).unwritten != 0;
  }
  value.taint |= checkRaces(step, place, changed);
  write(step, place, pointer, value, changed);
}

Shadow Checker::update(const Step& step, const Place& place, const Shadow& pointer, Shadow operands, bool changed) {
  const Instruction& instruction = step.instruction;
  Shadow old = contents(step, place);
  if (instruction.opcode != ir::Opcode::AtomicExchange) operands.absorb(old);
  if (operands.undefined != 0) operands.undefined = allOnes(instruction.type);
  if (instruction.opcode == ir::Opcode::AtomicFAdd) operands.taint |= kRounding;

  // It acquires first, since the writes that it follows may be known to it by no other way.
  if (instruction.role == Role::Poll) old.taint |= decisive(pointer.taint) | poll(step, place, changed);
  operands.taint |= checkRaces(step, place, changed);
  write(step, place, pointer, operands, changed);
  return old;
}

void Checker::fence(const Step& step) {
  const ir::Access& access = step.instruction.op->access;
  if (access.order != ir::Order::Acquire) step.block.ordering.fence(step.thread.index, access.scope);
}

void Checker::free(const Step& step, uint64_t address, const Shadow& pointer) {
  requireDefined(step, pointer, Use::Address);
  const Object* object = run_.memory.objectOf(address, pointer.object);
  if (address == 0 || (object && run_.memory.free(*object, address))) return;
  run_.faults.report(Fault::OutOfBounds, step.thread.site, [&] { return run_.wording.badFree(step, object, address); });
}

bool Checker::readBytes(const Step& step, uint64_t address, std::span<std::byte> bytes) {
  const Object* object = run_.memory.objectOf(address);
  if (!object || !object->holds(address, bytes.size())) {
    run_.faults.report(Fault::OutOfBounds, step.thread.site,
                       [&] { return run_.wording.outOfBounds(step, object, address); });
    return false;
  }
  const Place place = run_.memory.place(*object, address, step.block.variables, step.thread.index);
  std::memcpy(bytes.data(), place.data, bytes.size());
  return true;
}

Shadow Checker::contents(const Step& step, const Place& place) {
  auto [shadow, unwritten] = place.storage->read(place.offset, sizeOf(step.instruction.type));
  if (place.object->initialized) unwritten = 0;
  const bool isFirstRead = shadow.undefined != 0 ? run_.origins.isUnread(shadow.origin) : unwritten != 0;
  shadow.undefined |= unwritten;
  if (isFirstRead) {
    shadow.origin = run_.origins.add(step, place.object, place.address + std::countr_zero(shadow.undefined) / 8);
  }
  return shadow;
}

void Checker::write(const Step& step, const Place& place, const Shadow& pointer, Shadow value, bool changed) {
  const Instruction& instruction = step.instruction;
  if (value.undefined != 0 && place.object->isGlobal() && !mayBePadding(step, place, value)) {
    reportUndefined(step, value, Use::GlobalStore);
    value.undefined = 0;
  }
  if (instruction.role == Role::Signal || instruction.role == Role::Poll) {
    const ir::Access& access = instruction.op->access;
    Ordering& ordering = step.block.ordering;
    if (releases(access.order)) ordering.fence(step.thread.index, access.scope);
    if (ordering.signal(step.thread.index, place.address, deviceFlags(step, place))) run_.blocksCommunicate = true;
    if (place.object->isGlobal()) value.taint |= kOtherBlocks;
  }
  const Taint choice = decisive(pointer.taint) | step.thread.control;
  value.taint |= choice;
  place.storage->taintFootprint(choice);
  place.storage->write(place.offset, sizeOf(instruction.type), value);
  if (changed) ++run_.activity.changes;
}

// Padding is copied as integers, and is never at the start of a struct. Setting a bit-field puts its neighbours back.
bool Checker::mayBePadding(const Step& step, const Place& place, const Shadow& value) const {
  const Instruction& store = step.instruction;
  if (store.action != Action::Store || !isInteger(store.type)) return false;
  if (store.role == Role::CopyTail || (value.undefined & 0xff) != 0xff) return true;
  if (run_.origins.isUnread(value.origin)) return false;
  const Origin& origin = run_.origins[value.origin];
  if (store.role == Role::CopyLoop) return origin.object && origin.object->elementSize > sizeof(uint64_t);
  return value.undefined != allOnes(store.type) && origin.address == place.address;
}

Taint Checker::checkRaces(const Step& step, const Place& place, bool changed) {
  if (place.object->kind == Object::Kind::Local) return 0;
  const Encounter encounter = recordAccess(run_.code, step, place, changed);
  if (encounter.race) {
    const auto describe = [&] { return run_.wording.race(step, *place.object, *encounter.race); };
    if (encounter.race->isBenign) {
      run_.faults.warn(Fault::DataRace, step.thread.site, describe);
    } else {
      // A read or an update that came too early accounts for an unwritten value.
      if (run_.code[encounter.race->earlier.site].action != Action::Store) run_.faults.dropSuspect();
      run_.faults.report(Fault::DataRace, step.thread.site, describe);
    }
  }
  // A flag that is only waited for hands over the same data in any schedule. A lock does not.
  const bool underLock = encounter.followsFlag && step.block.hasCompeted;
  return encounter.isContested || underLock ? kSchedule : 0;
}

Taint Checker::poll(const Step& step, const Place& place, bool changed) {
  if (place.object->kind == Object::Kind::Local) return 0;
  step.block.ordering.poll(step.thread.index, place.address, deviceFlags(step, place));
  ++run_.activity.polls;
  (changed ? step.block.hasCompeted : step.thread.hasPolled) = true;
  return place.object->isGlobal() ? kSchedule | kOtherBlocks : kSchedule;
}

Flags* Checker::deviceFlags(const Step& step, const Place& place) {
  return place.object->isGlobal() && step.instruction.op->access.scope != ir::Scope::Block ? &flags_ : nullptr;
}

}  // namespace rewarp::interpreter
