#include "mutate.h"

#include <cctype>

namespace rewarp::fuzz {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kNumbers[] = {"0",
                                         "1",
                                         "2",
                                         "3",
                                         "7",
                                         "31",
                                         "32",
                                         "33",
                                         "63",
                                         "64",
                                         "65",
                                         "255",
                                         "256",
                                         "65536",
                                         "-1",
                                         "0.5",
                                         "1e308",
                                         "-1e308",
                                         "1e-320",
                                         "nan",
                                         "inf",
                                         "2147483647",
                                         "2147483648",
                                         "-2147483648",
                                         "4294967295",
                                         "4294967296",
                                         "1099511627776",
                                         "4611686018427387904",
                                         "9223372036854775807",
                                         "-9223372036854775808",
                                         "18446744073709551615",
                                         "18446744073709551616"};

constexpr std::string_view kOddities[] = {"\0"sv,  "\xff", "\xc3", "\xe4\xb8\xad", "\xef\xbb\xbf", "\r", "\t", "\n",
                                          "\x1b[", "\"",   "'",    "\\",           "{}",           "[]", "()", ",",
                                          ".",     "-",    "%",    "null"};

bool isInWord(unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; }
bool isNumber(std::string_view word) { return !word.empty() && word[0] >= '0' && word[0] <= '9'; }

class Mutator {
 public:
  Mutator(std::string& text, const Inputs& seeds, std::mt19937& random) : text_(text), seeds_(seeds), random_(random) {}

  void change() {
    const std::string_view donor = below(2) == 0 ? text_ : seeds_[below(seeds_.size())];
    switch (below(12)) {
      case 0:
      case 1:
      case 2: return replaceWithItsLike(donor);
      case 3:
      case 4: return replaceNumber();
      case 5: return replace(wordIn(text_), below(2) == 0 ? "" : wordIn(donor));
      case 6: return replace(lineIn(text_).substr(0, 0), lineIn(donor));
      case 7: return replace(lineIn(text_), below(2) == 0 ? "" : lineIn(donor));
      case 8: return replace(bytesIn(text_, 16), bytesIn(donor, 16));
      case 9: return replace(bytesIn(text_, 1), kOddities[below(std::size(kOddities))]);
      case 10: return replace(bytesIn(text_, 1), std::string(1, static_cast<char>(below(below(2) == 0 ? 8 : 256))));
      default: return below(4) == 0 ? text_.resize(below(text_.size())) : replace(bytesIn(text_, 32), "");
    }
  }

 private:
  static constexpr int kTries = 50;

  /// The standard's distributions differ between libraries.
  size_t below(size_t count) { return count == 0 ? 0 : random_() % count; }

  std::string_view bytesIn(std::string_view text, size_t most) {
    text.remove_prefix(below(text.size()));
    return text.substr(0, below(most + 1));
  }

  /// The run of bytes around a random one that all `belong`, or that byte alone.
  std::string_view runIn(std::string_view text, const auto& belongs) {
    size_t start = below(text.size());
    if (text.empty() || !belongs(text[start])) return text.substr(start, 1);
    size_t end = start;
    while (start > 0 && belongs(text[start - 1])) --start;
    while (end < text.size() && belongs(text[end])) ++end;
    return text.substr(start, end - start);
  }

  std::string_view wordIn(std::string_view text) { return runIn(text, isInWord); }

  std::string_view lineIn(std::string_view text) {
    const std::string_view line = runIn(text, [](char letter) { return letter != '\n'; });
    return text.substr(line.data() - text.data(), line.size() + 1);
  }

  /// A word that follows the same sign is often of the same kind, and so gets past the parser.
  void replaceWithItsLike(std::string_view donor) {
    const auto kindOf = [](std::string_view word, std::string_view text) {
      return std::tuple(word.data() == text.data() ? '\n' : *(word.data() - 1), isNumber(word),
                        !word.empty() && isInWord(word[0]));
    };
    const std::string_view old = wordIn(text_);
    for (int i = 0; i < kTries; ++i) {
      const std::string_view word = wordIn(donor);
      if (word != old && kindOf(word, donor) == kindOf(old, text_)) return replace(old, word);
    }
  }

  void replaceNumber() {
    for (int i = 0; i < kTries; ++i) {
      const std::string_view word = wordIn(text_);
      if (isNumber(word)) return replace(word, kNumbers[below(std::size(kNumbers))]);
    }
  }

  void replace(std::string_view part, std::string_view with) {
    text_.replace(part.data() - text_.data(), part.size(), std::string(with));
  }

  std::string& text_;
  const Inputs& seeds_;
  std::mt19937& random_;
};

}  // namespace

std::string mutate(std::string input, const Inputs& seeds, std::mt19937& random) {
  Mutator mutator(input, seeds, random);
  do {
    mutator.change();
  } while (random() % 3 == 0);
  return input;
}

}  // namespace rewarp::fuzz
