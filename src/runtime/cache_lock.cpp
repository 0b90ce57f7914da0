#include "runtime/cache_lock.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <charconv>

#include "runtime/cache_names.h"

namespace rewarp::runtime {
namespace {

using Purpose = CacheLock::Purpose;

/// Sixty bits, which leave room in an offset for two bytes to a name.
constexpr size_t kDigitsOfOffset = 15;

off_t offsetOf(Purpose purpose, std::string_view name) {
  if (purpose == Purpose::Count) return 0;
  const std::string_view digits = hashInName(name).substr(0, kDigitsOfOffset);
  off_t number = 0;
  std::from_chars(digits.begin(), digits.end(), number, 16);
  return 2 * number + (purpose == Purpose::Make ? 2 : 1);
}

}  // namespace

CacheLock::CacheLock(const std::filesystem::path& folder, Purpose purpose, std::string_view name)
    : ledger_(open((folder / "ledger").c_str(), (purpose == Purpose::Use ? O_RDONLY : O_RDWR) | O_CREAT | O_CLOEXEC,
                   S_IRUSR | S_IWUSR)) {
  struct flock range{.l_type = static_cast<short>(purpose == Purpose::Use ? F_RDLCK : F_WRLCK),
                     .l_whence = SEEK_SET,
                     .l_start = offsetOf(purpose, name),
                     .l_len = 1};
  do {
    error_ = fcntl(ledger_.get(), purpose == Purpose::Remove ? F_OFD_SETLK : F_OFD_SETLKW, &range) == 0 ? 0 : errno;
  } while (error_ == EINTR);
}

// Closing is not enough, as another thread may have forked meanwhile.
CacheLock::~CacheLock() {
  struct flock all{.l_type = F_UNLCK, .l_whence = SEEK_SET};
  if (isHeld()) fcntl(ledger_.get(), F_OFD_SETLK, &all);
}

bool CacheLock::isRefused() const { return error_ == EAGAIN || error_ == EACCES; }

}  // namespace rewarp::runtime
