#pragma once

#include <array>
#include <functional>
#include <initializer_list>
#include <optional>
#include <random>
#include <vector>

#include "ir/builder.h"
#include "random_kernel.h"

namespace rewarp::testing {

/// Fills in a RandomKernel.
class Writer {
 public:
  Writer(RandomKernel& result, uint64_t seed);
  /// With `meets`, the kernel is one of the style Meets.
  void write(bool meets);

 private:
  using Opcode = ir::Opcode;
  using Type = ir::Type;
  using Value = ir::Value;
  using Body = std::function<void()>;

  static constexpr uint32_t kInputWords = 4096;
  /// From this word of the input on, there is one for each thread of a block, and all their bytes are equal.
  static constexpr uint32_t kPlateauStart = 3000;
  static constexpr uint32_t kLocalBytes = 32;

  /// One statement of the last four kinds can make the CPU back end resume the whole kernel, so few kernels have any.
  enum class Style : uint8_t { Plain, Flat, Recurrent, HidesUniformity, SplitsWarps, Waits, Meets };

  struct Known {
    Value value;
    bool uniform;  ///< Across the block.
  };

  /// A construct that is being written.
  struct Open {
    ir::OpId id;
    /// All live threads of the block stay together in it, so it may hold barriers, and only they all may jump out.
    bool together;
    /// For a loop that any statement may continue: its counter's next value.
    Value next;
  };

  // Chance, and values: expressions.cpp.
  uint32_t below(uint64_t limit) { return random_() % limit; }
  bool oneIn(uint32_t n) { return below(n) == 0; }
  template <typename T>
  T oneOf(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  Type typeIn(ir::TypeClass typeClass);
  uint64_t cornerBits(Type type);
  Value i32(uint64_t bits) { return out_.constant(Type::I32, bits); }
  Value op(Opcode opcode, Value a, Value b) { return out_.emit(opcode, {a, b}); }
  Value op(Opcode opcode, Value a, uint64_t b) { return out_.withConstant(opcode, a, b); }
  Value remember(Value value, bool uniform = false);
  Value pick(Type type, bool uniform = false);
  Value secretlyUniform(Type type);
  Value convert(Value value, Type type);
  Value withoutNaN(Value value);
  Value condition(bool uniform = false);
  void anyOp();
  void indexArithmetic();

  // Control flow: control_flow.cpp.
  bool together() const { return open_.empty() || open_.back().together; }
  void statements();
  void statement();
  void inside(Open open, size_t region, const Body& body);
  void when(Value condition, const Body& body);
  void countedLoop(Value first, Value end, Opcode step, Value by, const std::function<void(Value)>& body);
  std::vector<Type> someTypes();
  std::vector<Value> valuesFor(const std::vector<Value>& receivers);
  void jump();
  void branchOrBlock();
  void loop();
  void chooseAcrossJoin();

  // Memory, and threads that work together: memory.cpp.
  Value element(Value base, Value index, Type type);
  Value load(Value base, Value index, Type type);
  void store(Value base, Value index, Value value);
  Value outputArea(uint64_t bytes);
  void prologue();
  void observe(Value value);
  void readInput();
  void useLocalArray();
  void globalAtomic();
  void blockWide();
  void warpWide();
  void warpOp(Value mask, bool wholeWarps);

  // Patterns that the CPU back end has a pass or a path for: idioms.cpp.
  void idiom();
  void phase();
  void recurrence(uint32_t width);
  void stridedLoop();
  void tiledLoop();
  void scan();
  void takeIndexApart();
  void walkRow();
  void histogram();
  void exchangeInWarp();
  void copyRecords();
  void drawTicket();
  void writeThroughBoth();

  // Threads that wait for one another: waiting.cpp.
  /// Whether lanes may run ahead of others, which leaves `active_mask` no one right answer.
  bool lanesDrift() const { return style_ >= Style::HidesUniformity; }
  void waitForOthers();
  void spinUntil(const std::function<Value()>& ready, const Body& then);
  void addUnderLock();
  void passAlong();
  void meetAcrossArms();

  // Grid barriers, named barriers, and lanes in different iterations: meetings.cpp.
  bool gridIsWhole() const;
  bool warpsPairUp() const;
  void meetFromAfar();
  void meetInEveryWay();
  void exchangeAcrossGrid();
  void exchangeBetweenWarps();
  void meetAcrossIterations();

  RandomKernel& result_;
  ir::Kernel& kernel_;
  ir::Builder out_;
  std::mt19937_64 random_;

  std::vector<Known> known_;
  std::vector<Open> open_;
  int statementsLeft_ = 0;
  int loopDepth_ = 0;
  bool exitsApart_ = false;
  /// Lanes that leave such a loop may run ahead too, as a later vote can seem to match the one in it.
  bool votesInLoops_ = false;
  Style style_ = Style::Plain;

  uint32_t blockSize_ = 0;
  uint32_t threadCount_ = 0;
  Value input_;
  Value output_;
  Value secondOutput_;
  Value count_;
  Value thread_;  ///< Linear, in the block.
  Value global_;  ///< Linear, in the grid.
  Value table_;   ///< Shared, a word for each thread, and only read after the prologue.
  Value exchange_;
  std::array<Value, 2> locals_;  ///< Only the second has indices that are not constant.
};

}  // namespace rewarp::testing
