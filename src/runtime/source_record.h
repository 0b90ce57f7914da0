#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace rewarp::runtime {

/// What the cache keeps of one compilation of CUDA source: the result, and what it depends on.
struct SourceRecord {
  std::string program;
  std::vector<std::string> templates;
  /// The hash of each file's contents. It is empty where there is no file, and a new one would be found.
  std::map<std::string, std::string> files;
  /// A macro names a file to `#embed`, so `files` lacks it, and the record must not be kept.
  bool missesFiles = false;

  /// Hashes the files that were `read` and those that they `#embed`. Notes where a header was looked for in vain: in
  /// the `searched` directories, beside the file that includes it, or by `__has_include`.
  void watch(const std::vector<std::string>& read, const std::vector<std::filesystem::path>& searched);

  std::vector<std::string> filesRead() const;
  bool isCurrent() const;
  bool editedSince(std::filesystem::file_time_type start) const;

  std::string encode() const;
  static SourceRecord decode(const std::string& bytes);
};

}  // namespace rewarp::runtime
