#pragma once

/// What the kernels and the code that launches them agree on.
namespace rewarp::kernels {

/// In a block, unless said otherwise. Every Vulkan and WebGPU device allows this many.
inline constexpr unsigned kThreads = 128;
/// The elements that a block reduces or scans.
inline constexpr unsigned kChunk = kThreads * 16;
/// The side of a tile of a matrix, and the rows of it that a block covers at once.
inline constexpr unsigned kTile = 32;
inline constexpr unsigned kTileRows = kThreads / kTile;
/// The keys, or the bytes of text, that one thread goes through in order.
inline constexpr unsigned kRun = 256;
inline constexpr unsigned kDigitBits = 6;
inline constexpr unsigned kDigits = 1 << kDigitBits;

/// These follow the enums of rewarp/operations.h.
enum Unary : unsigned { kNeg, kAbs, kSqrt, kExp, kLog, kSin, kCos, kTanh, kSigmoid, kRelu, kGelu };
enum Binary : unsigned { kAdd, kSub, kMul, kDiv, kMin, kMax };

enum KeyType : unsigned { kUnsigned, kSigned, kFloat };

}  // namespace rewarp::kernels
