// What the templates of kernel_operator.h call. It is all in a library, so that a kernel compiles quickly.
#pragma once

#include "enums.h"
#include "launch.h"

#pragma clang force_cuda_host_device begin

// Kernels are compiled by Clang. The model's own library may be by GCC, which lacks this.
#if __has_builtin(__builtin_FILE_NAME)
#define REWARP_CALLERS_FILE __builtin_FILE_NAME()
#else
#define REWARP_CALLERS_FILE __builtin_FILE()
#endif

namespace ascend_model {

enum class Type : uint8_t { I8, U8, I16, U16, I32, U32, I64, U64, Half, BFloat, Float, Double };

struct Where {
  const char* file = nullptr;
  int line = 0;

  static Where here(const char* file = REWARP_CALLERS_FILE, int line = __builtin_LINE()) { return {file, line}; }
};

/// A call in the kernel's source.
struct Site {
  const char* name = nullptr;
  Where where;
};

/// A view of the Unified Buffer. It is stale once its buffer has another generation.
struct Local {
  Type type = Type::U8;
  int32_t buffer = -1;
  uint32_t generation = 0;
  int64_t offset = 0;
  int64_t bytes = 0;
};

inline constexpr int64_t kUnbounded = INT64_MAX / 2;

struct Global {
  Type type = Type::U8;
  uintptr_t address = 0;
  int64_t bytes = kUnbounded;
};

/// The elements of a repeat that take part: the first `count`, or those whose bits are set.
struct Mask {
  int64_t count = 0;
  bool isBits = false;
  uint64_t bits[2] = {};

  Mask() = default;
  Mask(int64_t count) : count(count) {}
  Mask(const uint64_t (&words)[2]) : isBits(true), bits{words[0], words[1]} {}
};

/// In blocks of 32 bytes.
struct Strides {
  int64_t block = 1;
  int64_t repeat = 8;
};

/// A count of elements, or of repeats with a mask and with the strides of the destination and of each source.
struct Extent {
  int64_t count = 0;
  bool isRepeated = false;
  Mask mask;
  Strides strides[3];
};

int64_t blockIndex();
int64_t blockCount();
int64_t taskRatio();
void syncAll(const Site& site, bool onlyVectorCores);

void openPipe(const Site& site, void* pipe);
void closePipe(const Site& site, bool keepsOpen);
void* currentPipe();
int32_t makeQueue(const Site& site, AscendC::TPosition from, AscendC::TPosition to, int depth, int64_t buffers,
                  int64_t bytes);
Local makeBuffer(const Site& site, AscendC::TPosition position, int64_t bytes);
Local partOfBuffer(const Site& site, const Local& buffer, Type type, int64_t offset, int64_t bytes);
Local allocateTensor(const Site& site, int32_t queue, Type type);
void enqueue(const Site& site, int32_t queue, const Local& tensor);
Local dequeue(const Site& site, int32_t queue, Type type);
void freeTensor(const Site& site, int32_t queue, const Local& tensor);

int fetchEvent(const Site& site, AscendC::HardEvent event, bool keeps);
void releaseEvent(const Site& site, AscendC::HardEvent event, int id);
void setFlag(const Site& site, AscendC::HardEvent event, int id);
void waitFlag(const Site& site, AscendC::HardEvent event, int id);
void pipeBarrier(const Site& site, pipe_t pipe);

uint64_t addressOf(const Local& tensor);
uint64_t getValue(const Site& site, const Local& element);
void setValue(const Site& site, const Local& element, uint64_t bits);
uint64_t getValue(const Site& site, const Global& element);
void setValue(const Site& site, const Global& element, uint64_t bits);
void flushCache(const Site& site, const Global& line, bool isEntire);

/// Blocks with gaps between them. `unit` is that of `length` and of the gap in global memory, in bytes.
struct Copy {
  int64_t blocks = 1;
  int64_t length = 0;
  int64_t sourceGap = 0;
  int64_t destinationGap = 0;
  int64_t unit = 1;
  bool isCompact = false;
};

struct Padding {
  bool hasValue = false;
  int64_t left = 0;
  int64_t right = 0;
  uint64_t bits = 0;
};

/// The one block that `DataCopy` makes of a count.
Copy wholeBlocks(const Site& site, Type type, int64_t count);
void copy(const Site& site, const Local& to, const Global& from, const Copy& shape, const Padding& padding = {});
void copy(const Site& site, const Global& to, const Local& from, const Copy& shape);
void copy(const Site& site, const Local& to, const Local& from, const Copy& shape);
void setAtomicAdd(const Site& site, bool isOn, Type type);

// clang-format off
enum class Op : uint8_t {
  Add, Sub, Mul, Div, Max, Min, And, Or, FusedMulAdd,
  Adds, Muls, Maxs, Mins, LeakyRelu, ShiftLeft, ShiftRight,
  Exp, Ln, Sqrt, Rsqrt, Reciprocal, Abs, Relu, Neg, Not,
  Duplicate,
};
enum class Function : uint8_t { Tanh, Sigmoid, Erf, Sin, Cos, Log, Gelu, Silu, Power };
// clang-format on

/// Null for a source that the op lacks.
void elementwise(const Site& site, Op op, const Local& to, const Local* left, const Local* right, uint64_t scalar,
                 const Extent& extent);
void cast(const Site& site, const Local& to, const Local& from, AscendC::RoundMode mode, const Extent& extent);
void compare(const Site& site, const Local& to, const Local& left, const Local* right, uint64_t scalar,
             AscendC::CMPMODE mode, int64_t count);
void select(const Site& site, const Local& to, const Local& mask, const Local& left, const Local* right,
            uint64_t scalar, AscendC::SELMODE mode, int64_t count);
void createIndices(const Site& site, const Local& to, uint64_t first, int64_t count);

void gather(const Site& site, const Local& to, const Local& from, const Local& offsets, int64_t base, int64_t count);
void scatter(const Site& site, const Local& to, const Local& from, const Local& offsets, int64_t base, int64_t count);
void broadcastToBlocks(const Site& site, const Local& to, const Local& from, int64_t repeats, Strides strides);
void transpose(const Site& site, const Local& to, const Local& from);

struct BlockTransposition {
  bool toHighHalf;
  bool fromHighHalf;
  int64_t repeats;
  int64_t toStride;
  int64_t fromStride;
};

void transposeBlocks(const Site& site, Type type, const uint64_t* to, const uint64_t* from,
                     const BlockTransposition& shape);

void reduce(const Site& site, AscendC::ReduceType kind, const Local& to, const Local& from, const Local& scratch,
            int64_t count, bool wantsIndex);
/// The destination's stride of repeats counts what one repeat writes.
void reduceRepeats(const Site& site, AscendC::ReduceType kind, const Local& to, const Local& from, const Extent& extent,
                   AscendC::ReduceOrder order);
void reduceBlocks(const Site& site, AscendC::ReduceType kind, const Local& to, const Local& from, const Extent& extent);

/// A source of a high-level call.
struct Argument {
  const Local* tensor = nullptr;
  uint64_t scalar = 0;
};

/// `width` elements of each row count, and the rest of its `pitch` is padding.
struct Rows {
  int64_t count = 0;
  int64_t pitch = 0;
  int64_t width = 0;
};

/// What the model's tiling calls ask for a softmax or a norm. The vendor's figure is its library's own.
inline uint32_t scratchOfRows(int64_t pitch) { return static_cast<uint32_t>(pitch * sizeof(float) + 256); }

/// With no `scratch`, each of these takes what TPipe has left.
void apply(const Site& site, Function function, const Local& to, Argument first, Argument second, const Local* scratch,
           int64_t count);
void broadcast(const Site& site, const Local& to, const Local& from, int rank, int axis, const uint32_t* toShape,
               const uint32_t* fromShape, const Local* scratch);
void cumulativeSum(const Site& site, const Local& to, const Local* lastRow, const Local& from, const Local* scratch,
                   const Rows& rows, bool isAlongRows);
void softmax(const Site& site, const Local& to, const Local* sums, const Local* maxima, const Local& from,
             const Local* scratch, const Rows& rows);

struct Normalization {
  const Local* gamma;
  const Local* beta;  ///< Null for an RMS norm, as are the next two.
  const Local* means;
  const Local* variances;
  uint64_t epsilon;
};

void normalize(const Site& site, const Local& to, const Local& from, const Normalization& with, const Local* scratch,
               const Rows& rows);

}  // namespace ascend_model

#pragma clang force_cuda_host_device end
