// The vendor's enumerations, with the members that the model has.
#pragma once

#include <stdint.h>

enum pipe_t { PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3, PIPE_FIX, PIPE_ALL };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

namespace AscendC {

using TEventID = int8_t;

/// In octal, the pipe that sets the flag and the pipe that waits for it.
enum class HardEvent : uint8_t {
  S_V = 001,
  S_MTE2 = 002,
  S_MTE3 = 003,
  V_S = 010,
  V_MTE2 = 012,
  V_MTE3 = 013,
  MTE2_S = 020,
  MTE2_V = 021,
  MTE2_MTE3 = 023,
  MTE2_FIX = 024,
  MTE3_S = 030,
  MTE3_V = 031,
  MTE3_MTE2 = 032,
  FIX_S = 040,
  FIX_MTE2 = 042,
};

enum class TPosition : uint8_t { GM, VECIN, VECOUT, VECCALC };
using QuePosition = TPosition;

enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND, CAST_TRUNC, CAST_ODD };
enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };
enum class ReduceType : uint8_t { SUM, MAX, MIN };
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };
enum class PaddingMode : uint8_t { Normal, Compact };
enum class CacheLine : uint8_t { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst : uint8_t { CACHELINE_ALL, CACHELINE_OUT };

}  // namespace AscendC
