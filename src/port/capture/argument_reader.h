#pragma once

#include <yaml-cpp/yaml.h>

#include <set>
#include <string>
#include <vector>

#include "port/capture/memory.h"
#include "port/spec/parts.h"

namespace rewarp::port {

/// Turns the bytes of parameters and variables into what a spec would say to give them: the inverse of a Recipe.
class ArgumentReader {
 public:
  explicit ArgumentReader(const FindPointee& find) : find_(find) {}

  /// An identifier like `wanted` that a spec can use, and that this reader has not given before.
  std::string claimName(std::string_view wanted);
  /// `name` must have been claimed. A lone pointer takes it.
  YAML::Node read(const std::string& name, const ir::Layout& layout, const std::byte* object);

  const std::vector<SeenPointer>& pointers() const { return pointers_; }
  /// Replaces the pointer's name in what `read` has returned.
  void respell(size_t pointer, const std::string& text) { mentions_[pointer] = text; }
  /// The names of those that lead to no known memory, and are given as null.
  const std::vector<std::string>& strayPointers() const { return strays_; }

 private:
  YAML::Node readPart(const std::string& name, const Part& part, const std::byte* object);
  YAML::Node readField(const std::string& name, const ir::Field& field, const std::byte* object);
  YAML::Node readPointer(const std::string& name, bool isClaimed, const ir::Field& field, const std::byte* at);

  const FindPointee& find_;
  std::set<std::string> names_{"null", "Null", "NULL"};
  std::vector<SeenPointer> pointers_;
  std::vector<YAML::Node> mentions_;
  std::vector<std::string> strays_;
};

/// A list that is printed on one line.
YAML::Node flowList();

}  // namespace rewarp::port
