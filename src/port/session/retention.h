#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>

#include "support/diagnostic.h"

/// Keeps the records under a root private, and within bounds. The root may hold the user's own files too.
namespace rewarp::port {

struct Retention {
  size_t records = 100;
  uint64_t bytes = 500'000'000;

  /// With $REWARP_SESSIONS_KEPT and $REWARP_SESSIONS_SIZE. Throws a BadInput Error for a bad value.
  static Retention fromEnvironment();
};

/// Makes a folder that only this user can enter, and those above it. Throws a BadInput Error.
void createRecordFolder(const std::filesystem::path& folder);

/// A warning. Nobody asked for the default root, so one that is read-only does not fail the command.
Diagnostic sessionNotSaved(const Error& error);

/// Where a record is written before it gets the name `record`. One that a killed command leaves is removed later.
std::filesystem::path draftOf(const std::filesystem::path& record);

/// Notes what a finished record holds. It can be removed from then on, unless somebody changes or adds a file.
void sealRecord(const std::filesystem::path& record);

/// Removes the oldest sealed records beside `latest` that are past the bounds, but not one that holds the file `input`.
void pruneRecords(const std::filesystem::path& latest, const Retention& retention,
                  const std::filesystem::path& input = {});

}  // namespace rewarp::port
