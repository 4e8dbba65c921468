// The file of `recorder.path`. Its process holds a lock on it, which ends only with the process.

#ifndef DWELL_TELEMETRY_RECOVERY_RECORDER_FILE_H_
#define DWELL_TELEMETRY_RECOVERY_RECORDER_FILE_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "telemetry/os/descriptors.h"
#include "telemetry/recovery/recovery.h"

namespace dwell::internal {

// For one thread at a time. Errors say what is wrong with the file, but do not name it.
class RecorderFile {
 public:
  // Opens or makes it, and locks it. It refuses a path that is not on tmpfs, a link, another
  // user's file, one that a live process holds, and one that is not dwell's.
  static absl::StatusOr<RecorderFile> Claim(const std::string& path);

  int fd() const { return file_.get(); }
  bool was_empty() const { return was_empty_; }
  // What an earlier run left in it. NotFound if there is none.
  absl::StatusOr<LastMoments> Recover(const RecoveryOptions& options) const;

  // Empties it, for a new segment.
  absl::Status Clear() const;
  // Gives it the new name, unless that is taken.
  bool MoveTo(const std::string& path) const;
  // Unless the path has come to name another file.
  void Remove() const;

 private:
  std::string path_;
  Descriptor file_;
  dev_t device_ = 0;
  ino_t inode_ = 0;
  bool was_empty_ = false;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECOVERY_RECORDER_FILE_H_
