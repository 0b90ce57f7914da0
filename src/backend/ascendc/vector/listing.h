#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace rewarp::ascendc::vector {

/// The statements of a kernel, with placeholders for its buffers until their lifetimes are known.
class Listing {
 public:
  struct Finished {
    std::string text;
    std::map<std::string, uint32_t> pools;  ///< How many buffers each needs. They are named POOL0, POOL1 and so on.
  };

  /// A placeholder. Its buffer serves no other from the first line that has it to the last.
  std::string newBuffer(const std::string& pool = "tile");
  /// `stem` and a number that no other name has.
  std::string newName(const std::string& stem);

  void add(const std::string& statement);
  void openLoop(const std::string& header);
  void closeLoop();

  Finished finish() const;

 private:
  std::vector<std::string> lines_;
  std::vector<std::string> poolOf_;
  std::vector<size_t> open_;
  std::vector<std::pair<size_t, size_t>> loops_;  ///< First and last lines, inner loops first.
  uint32_t names_ = 0;
};

}  // namespace rewarp::ascendc::vector
