#include "runtime/source_record.h"

#include <algorithm>
#include <sstream>

#include "support/files.h"
#include "support/hash.h"

namespace rewarp::runtime {
namespace {

namespace fs = std::filesystem;

std::string hashOfFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) ? hashOf(readFile(path)) : "";
}

fs::path normalized(const fs::path& path) { return (fs::current_path() / path).lexically_normal(); }

/// The names in quotes or angle brackets that follow `word`, and perhaps a parenthesis. One too many does no harm.
std::vector<std::string_view> namesAfter(std::string_view word, std::string_view text) {
  std::vector<std::string_view> names;
  for (size_t at = text.find(word); at != std::string_view::npos; at = text.find(word, at + 1)) {
    const size_t open = text.find_first_not_of(" \t(", at + word.size());
    if (open == std::string_view::npos || (text[open] != '"' && text[open] != '<')) continue;
    const size_t close = text.find_first_of(std::string_view("\">\n\0", 4), open + 1);
    if (close != std::string_view::npos && close > open + 1) names.push_back(text.substr(open + 1, close - open - 1));
  }
  return names;
}

bool embedsByMacro(std::string_view text) {
  constexpr std::string_view kWord = "embed";
  for (size_t at = text.find(kWord, 1); at != std::string_view::npos; at = text.find(kWord, at + 1)) {
    const size_t before = text.find_last_not_of(" \t", at - 1);
    const size_t after = text.find_first_not_of(" \t", at + kWord.size());
    const bool isDirective = before != std::string_view::npos && text[before] == '#' && after != at + kWord.size();
    if (isDirective && after != std::string_view::npos && text[after] != '"' && text[after] != '<') return true;
  }
  return false;
}

}  // namespace

void SourceRecord::watch(const std::vector<std::string>& read, const std::vector<fs::path>& searched) {
  for (const std::string& file : read) {
    const std::string text = fs::is_regular_file(file) ? readFile(file) : "";
    const fs::path folder = fs::path(file).parent_path();
    files[file] = hashOfFile(file);
    missesFiles |= embedsByMacro(text);
    for (const std::string_view name : namesAfter("include", text)) {
      const bool isQuoted = *(name.data() - 1) == '"';
      if (std::error_code absent; isQuoted && !fs::exists(folder / name, absent)) files.emplace(folder / name, "");
    }
    for (const std::string_view word : {"__has_include", "embed"}) {
      for (const std::string_view name : namesAfter(word, text)) {
        files.emplace(folder / name, hashOfFile(folder / name));
        for (const fs::path& directory : searched) files.emplace(directory / name, hashOfFile(directory / name));
      }
    }
    for (const fs::path& home : searched) {
      const fs::path name = normalized(file).lexically_relative(normalized(home));
      if (name.empty() || *name.begin() == "..") continue;
      for (const fs::path& directory : searched) {
        if (hashOfFile(directory / name).empty()) files.emplace(directory / name, "");
      }
    }
  }
}

std::vector<std::string> SourceRecord::filesRead() const {
  std::vector<std::string> read;
  for (const auto& [path, hash] : files) {
    if (!hash.empty()) read.push_back(path);
  }
  return read;
}

bool SourceRecord::isCurrent() const {
  return std::ranges::all_of(files, [](const auto& file) { return hashOfFile(file.first) == file.second; });
}

bool SourceRecord::editedSince(fs::file_time_type start) const {
  return std::ranges::any_of(files, [&](const auto& file) {
    std::error_code missing;
    const fs::file_time_type edited = fs::last_write_time(file.first, missing);
    return !missing && edited >= start && edited <= fs::file_time_type::clock::now();
  });
}

// Each field ends in a zero byte, which no path can hold, and an empty one ends a list. The program takes the rest.
std::string SourceRecord::encode() const {
  std::ostringstream bytes;
  for (const std::string& name : templates) bytes << name << '\0';
  bytes << '\0';
  for (const auto& [path, hash] : files) bytes << path << '\0' << hash << '\0';
  bytes << '\0' << program;
  return bytes.str();
}

SourceRecord SourceRecord::decode(const std::string& bytes) {
  SourceRecord record;
  std::istringstream stream(bytes);
  for (std::string name; std::getline(stream, name, '\0') && !name.empty();) record.templates.push_back(name);
  for (std::string path; std::getline(stream, path, '\0') && !path.empty();) {
    std::getline(stream, record.files[path], '\0');
  }
  record.program = bytes.substr(stream.tellg());
  return record;
}

}  // namespace rewarp::runtime
