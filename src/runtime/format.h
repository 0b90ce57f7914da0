#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

namespace rewarp::runtime {

/// Fills `bytes` from a device address. False if that memory cannot be read.
using MemoryReader = std::function<bool(uint64_t address, std::span<std::byte> bytes)>;

/// The text at `address`, up to a zero byte, `limit` bytes or the end of readable memory.
std::string readString(uint64_t address, const MemoryReader& read, size_t limit = SIZE_MAX);

/// What device printf prints, given the addresses of its format and of its naturally aligned arguments.
/// No format is unsafe: `%n`, an unknown conversion, and one whose argument is unreadable are printed as they stand.
std::string formatPrintf(uint64_t format, uint64_t arguments, const MemoryReader& read);

/// The same for compiled code, whose addresses are the host's and are not checked.
std::string formatPrintf(const char* format, const std::byte* arguments);

}  // namespace rewarp::runtime
