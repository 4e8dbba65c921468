#ifndef DWELL_TELEMETRY_SYMBOLS_FILE_STAMP_H_
#define DWELL_TELEMETRY_SYMBOLS_FILE_STAMP_H_

#include <sys/stat.h>

#include <string>

namespace dwell::symbols {

// Tells one version of a file from another where it has no build id: "SIZE@SECONDS_SINCE_1970".
inline std::string StampOf(const struct stat& file) {
  return std::to_string(file.st_size) + "@" + std::to_string(file.st_mtime);
}

}  // namespace dwell::symbols

#endif  // DWELL_TELEMETRY_SYMBOLS_FILE_STAMP_H_
