#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

/// What a CANN operator's `OpDef` class declares, read without compiling or running it.
namespace rewarp::port::operators {

using Strings = std::vector<std::string>;

struct Operand {
  std::string name;
  bool isOutput = false;
  std::string presence;  ///< required, optional, dynamic or virtual.
  Strings dtypes;        ///< Each once. Only a combination says which go together.

  bool operator==(const Operand&) const = default;
};

/// One valid choice, with an entry for each operand.
struct Combination {
  Strings dtypes;
  Strings formats;

  auto operator<=>(const Combination&) const = default;
};

/// The operator as some chips have it.
struct Variant {
  Strings chips;
  std::vector<Operand> operands;
  std::vector<Combination> combinations;  ///< None on the AI CPU, whose lists are not parallel.
};

struct Attribute {
  std::string name;
  std::string type;
  bool isRequired = true;
  std::optional<std::string> defaultValue;
};

struct Definition {
  std::string name;
  std::string file;
  bool isForAiCpu = false;
  std::vector<Attribute> attributes;
  std::vector<Variant> variants;
};

/// Why a definition cannot be read with certainty.
struct Unreadable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The text of a file of the source; none if it has no such file.
using FileReader = std::function<std::optional<std::string>(const std::string& path)>;

/// One for each class that the file registers with OP_ADD. Throws Unreadable.
std::vector<Definition> readDefinitions(const std::string& file, const FileReader& read);

}  // namespace rewarp::port::operators
