#include <algorithm>
#include <numeric>

#include "ir/warp.h"
#include "writer.h"

namespace rewarp::testing {

using namespace ir;
using enum Opcode;

void Writer::idiom() {
  const uint32_t kind = below(8);
  if (kind < 3 && together()) return phase();
  if (kind == 3 && together() && exchange_) return oneIn(3) ? scan() : oneIn(2) ? exchangeInWarp() : tiledLoop();
  if (kind == 4 && loopDepth_ == 0) return oneIn(3) ? drawTicket() : stridedLoop();
  if (kind == 6 && oneIn(2)) return takeIndexApart();
  if (kind == 5) return oneIn(2) ? writeThroughBoth() : histogram();
  oneIn(2) ? copyRecords() : when(op(SLt, global_, count_), [&] { copyRecords(); });
}

/// Code with a thread loop to itself, so that it alone decides the gang and the loop's bound.
void Writer::phase() {
  out_.emit(Barrier);
  switch (below(7)) {
    case 6: walkRow(); break;
    case 0: recurrence(1 + below(2)); break;
    case 1: recurrence(20); break;
    case 2: {
      Value link = global_;
      for (int hop = 0; hop < 6; ++hop) link = load(input_, op(And, link, kInputWords - 1), Type::I32);
      observe(link);
      break;
    }
    case 3: {
      const Value index = op(Add, op(Mul, op(LShr, thread_, 2), 37), op(And, thread_, 3));
      const Value first = load(input_, index, Type::I32);
      store(outputArea(4 * uint64_t{threadCount_}), global_,
            op(Xor, first, load(input_, op(Add, index, 9), Type::I32)));
      break;
    }
    default: {
      const Value limit = oneIn(2) ? i32(below(blockSize_)) : op(Sub, op(URem, count_, blockSize_ + 4), 2);
      const Opcode compare = oneOf({SLt, SLe, ULt, ULe});
      when(oneIn(2) ? op(compare, thread_, limit) : out_.logicalNot(op(compare, limit, thread_)), [&] {
        observe(pick(Type::I32));
        if (oneIn(2)) statements();
      });
    }
  }
  out_.emit(Barrier);
}

/// A loop that all threads go round equally often, with that many values that each depend on the last.
void Writer::recurrence(uint32_t width) {
  std::vector<Value> initial{i32(0)};
  for (uint32_t i = 0; i < width; ++i) initial.push_back(load(input_, op(Add, global_, i), Type::I32));
  const Value trips = op(And, count_, 7);
  const OpId id = out_.loop(initial, {{Type::I32}});
  inside({id, false}, 0, [&] {
    const std::vector<Value>& now = kernel_[id].regions[0].parameters;
    when(op(ULe, trips, now[0]), [&] { out_.breakFrom(id, {now[1]}); });
    std::vector<Value> next{op(Add, now[0], 1)};
    for (uint32_t i = 0; i < width; ++i) next.push_back(op(Add, op(Mul, now[1 + i], 31), now[(i + 2) % (width + 1)]));
    out_.continueWith(id, next);
  });
  const Value result = kernel_[id].result();
  oneIn(2) ? observe(result) : when(condition(), [&] { observe(result); });
}

/// Each thread sums a row of the input, of a width that only the launch tells.
void Writer::walkRow() {
  const Value width = op(And, count_, 7);
  const Value row = op(Mul, global_, width);
  const OpId id = out_.loop({i32(0), i32(0)}, {{Type::I32}});
  inside({id, false}, 0, [&] {
    const std::vector<Value>& now = kernel_[id].regions[0].parameters;
    when(op(ULe, width, now[0]), [&] { out_.breakFrom(id, {now[1]}); });
    out_.continueWith(id, {op(Add, now[0], 1), op(Add, now[1], load(input_, op(Add, row, now[0]), Type::I32))});
  });
  observe(kernel_[id].result());
}

/// Into a row and a column.
void Writer::takeIndexApart() {
  const Value width = op(Add, op(And, pick(Type::I32, true), 63), 1);
  const Value area = outputArea(4 * uint64_t{threadCount_});
  when(condition(), [&] {
    const Value start = op(Mul, op(And, op(oneOf({UDiv, SDiv}), global_, op(Mul, width, 1 + below(2))), 31), 65);
    store(area, global_, load(input_, op(Add, start, op(oneOf({URem, SRem}), global_, width)), Type::I32));
  });
}

/// In the second output, which most kernels do not otherwise touch.
void Writer::histogram() {
  constexpr uint32_t kBins = 64;
  const Type type = oneOf({Type::I32, Type::I64});
  const Value bins = op(PtrAdd, secondOutput_, out_.constant(Type::I64, result_.outputWords * 8));
  outputArea(uint64_t{kBins} * sizeOf(type));
  const Value bin = op(And, load(input_, global_, Type::I32), kBins - 1);
  out_.access(AtomicAdd, {element(bins, bin, type), pick(type)}, {.alignment = sizeOf(type), .order = Order::Relaxed});
}

/// A grid-stride loop that writes each element and sums them.
void Writer::stridedLoop() {
  const Type counter = oneOf({Type::I32, Type::I32, Type::I64});
  const Type compared = oneIn(4) ? Type::I64 : counter;
  const Value area = outputArea(4 * (uint64_t{result_.count} + 1));
  const Value term = pick(Type::I32);
  const Value stride =
      result_.grid.count() == result_.grid.x ? op(Mul, out_.leaf(GridDim, 0), blockSize_) : i32(threadCount_);
  const Value step = convert(stride, counter);
  const Value end = convert(count_, compared);
  const OpId id = out_.loop({convert(global_, counter), term}, {{Type::I32}});
  inside({id, false}, 0, [&] {
    const Value i = kernel_[id].regions[0].parameters[0];
    const Value sum = kernel_[id].regions[0].parameters[1];
    const Value done = op(oneOf({SLt, SLe, ULt, ULe}), end, convert(i, compared));
    when(done, [&] { out_.breakFrom(id, {sum}); });
    const Value next = op(Add, load(input_, i, Type::I32), sum);
    store(area, i, next);
    if (oneIn(3)) when(condition(), [&] { observe(next); });
    out_.continueWith(id, {op(Add, i, step), next});
  });
  observe(remember(kernel_[id].result()));
}

void Writer::tiledLoop() {
  const Value mirrored = op(Sub, i32(blockSize_ - 1), thread_);
  out_.emit(Barrier);
  countedLoop(i32(0), op(And, count_, 1023), Add, i32(300), [&](Value tile) {
    store(exchange_, mirrored, load(input_, op(Add, tile, thread_), Type::I32));
    out_.emit(Barrier);
    when(condition(), [&] { observe(load(exchange_, oneOf({thread_, mirrored}), Type::I32)); });
    out_.emit(Barrier);
  });
}

/// Steps in which each thread adds a neighbour's word to its own.
void Writer::scan() {
  out_.emit(Barrier);
  store(exchange_, thread_, pick(Type::I32));
  for (uint32_t steps = 1 + below(4); steps > 0; --steps) {
    out_.emit(Barrier);
    const Value neighbour = op(oneOf({Add, Sub}), thread_, below(20));
    const OpId id = out_.ifElse(op(ULt, neighbour, blockSize_), {{Type::I32}});
    inside({id, false}, 0, [&] { out_.breakFrom(id, {load(exchange_, neighbour, Type::I32)}); });
    inside({id, false}, 1, [&] { out_.breakFrom(id, {i32(1)}); });
    out_.emit(Barrier);
    store(exchange_, thread_, op(Add, load(exchange_, thread_, Type::I32), kernel_[id].result()));
  }
  observe(load(exchange_, thread_, Type::I32));
  out_.emit(Barrier);
}

void Writer::exchangeInWarp() {
  const Value all = i32(UINT32_MAX);
  store(exchange_, thread_, pick(Type::I32));
  out_.emit(SyncWarp, {all});
  const Value partner = op(Xor, thread_, below(kWarpSize));
  when(op(ULt, partner, blockSize_), [&] { observe(load(exchange_, partner, Type::I32)); });
  out_.emit(SyncWarp, {all});
}

/// Reads some fields of an array of records that ends where the input does, and writes every field of another.
void Writer::copyRecords() {
  const Type type = typeIn(TypeClass::Storable);
  const uint32_t length = 2 + below(7);
  std::vector<uint32_t> fields(length);
  std::iota(fields.begin(), fields.end(), 0);
  for (uint32_t i = 1; i < length; ++i) std::swap(fields[i], fields[below(i + 1)]);

  const uint32_t reads = 1 + below(length);
  const uint32_t highest = *std::max_element(fields.begin(), fields.begin() + reads);
  const uint32_t start = kInputWords * 8 / sizeOf(type) - (threadCount_ - 1) * length - highest - 1;
  const Value first = op(Mul, global_, length);
  std::vector<Value> values;
  for (uint32_t i = 0; i < length; ++i) {
    const Type as = oneIn(4) ? integerLike(type) : type;
    values.push_back(i < reads ? load(input_, op(Add, first, start + fields[i]), as) : pick(as));
  }
  const Value area = outputArea(uint64_t{threadCount_} * length * sizeOf(type));
  for (uint32_t i = 0; i < length; ++i) {
    store(area, op(Add, first, fields[i]), values[length - 1 - i]);
    if (oneIn(16)) observe(load(area, op(Add, first, fields[0]), type));
  }
}

/// The order of the tickets is arbitrary, but which ones are drawn is not.
void Writer::drawTicket() {
  const Value counter = outputArea(4);
  const Value ticket = out_.access(AtomicAdd, {counter, i32(1)}, {.alignment = 4, .order = Order::Relaxed});
  store(outputArea(4 * uint64_t{threadCount_}), ticket, op(Add, ticket, 1));
}

/// What this reads depends on whether the two output parameters overlap.
void Writer::writeThroughBoth() {
  const Value offset = out_.constant(Type::I64, result_.outputWords * 8);
  const Value first = outputArea(8 * uint64_t{threadCount_});
  const Value second = op(PtrAdd, secondOutput_, offset);
  const Value even = op(Mul, global_, 2);
  store(first, even, pick(Type::I32));
  const Value before = load(second, even, Type::I32);
  store(second, op(Add, even, below(2)), pick(Type::I32));
  store(first, op(Add, even, 1), op(Add, before, 1));
  observe(remember(load(first, even, Type::I32)));
}

}  // namespace rewarp::testing
