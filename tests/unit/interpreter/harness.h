#pragma once

#include <fmt/core.h>

#include <array>
#include <cstdint>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

#include "interpreter/interpreter.h"
#include "ir/text.h"
#include "runtime/globals.h"

namespace rewarp::interpreter {

/// Launches the body of a kernel, given as IR text with two conveniences: each op is located at its line, and
/// `%x[%i]` or `$s[3]` is the address of a word. In scope are `%t` and `%b`, the thread and the block; `$s`, `$other`
/// and `$own`, two shared arrays and a local one of 64 words; `@table`, a constant; and three adjacent tensors of
/// kWords words: `%x`, which counts from 0, `%y`, which is unwritten, and `%z`, which is zero.
class Harness {
 public:
  static constexpr uint32_t kWords = 256;

  Harness(const std::string& body, uint32_t blocks, uint32_t threads)
      : program(ir::parse(expand(body))), globals_(program) {
    std::iota(x.begin(), x.end(), 0);
    const auto print = [this](std::string_view text) { printed += text; };
    launch = {{blocks}, {threads}, 0, arguments_, buffers_, globals_.buffers(), print};
  }

  Result run(const Options& options = {}) { return interpret(program, program.kernels.front(), launch, options); }

  ir::Program program;
  runtime::Launch launch;
  std::string printed;
  alignas(16) std::array<int32_t, kWords> x{};
  std::array<int32_t, kWords> y{};
  std::array<int32_t, kWords> z{};

 private:
  static std::string expand(const std::string& body) {
    std::string text = R"(file "k.cu"
      global @table constant size 16 align 4 data "\07"
      global @text literal size 16 data "%d of %s\0a"
      kernel k(%x: ptr, %y: ptr, %z: ptr) at 0:1 {
        shared $s size 256 align 4 element 4
        shared $other size 256 align 4 element 4
        local $own size 256 align 4 element 4
        %t = thread_id x
        %b = block_id x
    )";
    std::istringstream lines(body);
    int number = 0;
    for (std::string line; std::getline(lines, line);) text += expandLine(line.substr(0, line.find("//")), ++number);
    return text + "}";
  }

  static std::string expandLine(std::string line, int number) {
    std::string address;
    if (const size_t open = line.find('['); open != std::string::npos) {
      const size_t start = line.rfind(' ', open) + 1;
      const size_t close = line.find(']');
      std::string base = line.substr(start, open - start);
      const std::string index = line.substr(open + 1, close - open - 1);
      if (base[0] != '%') {
        address = fmt::format("%base{} = {}address {}\n", number, base[0] == '@' ? "global_" : "", base);
        base = fmt::format("%base{}", number);
      }
      address +=
          fmt::format("%wide{0}: i64 = sext {1}{2} %bytes{0} = mul %wide{0}, i64 4 %at{0} = ptradd {3}, %bytes{0}\n",
                      number, index[0] == '%' ? "" : "i32 ", index, base);
      line.replace(start, close + 1 - start, fmt::format("%at{}", number));
    }
    if (line.find_first_not_of(' ') != std::string::npos && line.find('}') == std::string::npos) {
      line.insert(std::min(line.find('{'), line.size()), fmt::format(" at 0:{} ", number));
    }
    return address + line + "\n";
  }

  static runtime::Buffer tensor(std::string_view name, std::array<int32_t, kWords>& words, bool initialized) {
    return {name, reinterpret_cast<std::byte*>(words.data()), sizeof words, sizeof(int32_t), initialized};
  }

  runtime::Globals globals_;
  std::array<runtime::Buffer, 3> buffers_{tensor("x", x, true), tensor("y", y, false), tensor("z", z, true)};
  std::array<const void*, 3> arguments_{static_cast<const void*>(&buffers_[0].data),
                                        static_cast<const void*>(&buffers_[1].data),
                                        static_cast<const void*>(&buffers_[2].data)};
};

}  // namespace rewarp::interpreter
