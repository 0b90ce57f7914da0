#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace rewarp::intent {

/// A set of a tensor's indices, a bit each, that takes a run of them at a time.
class IndexSet {
 public:
  int64_t count() const { return count_; }
  int64_t last() const { return last_; }
  bool contains(int64_t index) const { return index >= 0 && containsAny(index, 1); }
  bool operator==(const IndexSet&) const = default;

  bool containsAny(int64_t first, int64_t length) const {
    for (int64_t word = first / kBits; word * kBits < first + length && word < std::ssize(words_); ++word) {
      if ((words_[word] & maskOf(word, first, length)) != 0) return true;
    }
    return false;
  }

  /// None of them is in the set yet.
  void insert(int64_t first, int64_t length) {
    count_ += length;
    last_ = std::max(last_, first + length - 1);
    words_.resize(last_ / kBits + 1);
    for (int64_t word = first / kBits; word * kBits < first + length; ++word)
      words_[word] |= maskOf(word, first, length);
  }

 private:
  static constexpr int64_t kBits = 64;

  static uint64_t maskOf(int64_t word, int64_t first, int64_t length) {
    const int64_t below = std::max<int64_t>(0, first - word * kBits);
    const int64_t above = std::max<int64_t>(0, (word + 1) * kBits - first - length);
    return (~uint64_t{0} << below) & (~uint64_t{0} >> above);
  }

  std::vector<uint64_t> words_;
  int64_t count_ = 0;
  int64_t last_ = -1;
};

}  // namespace rewarp::intent
