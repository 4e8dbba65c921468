#include "telemetry/outside/observer_os.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "telemetry/os/descriptors.h"

namespace dwell::outside {

int ObserverOs::OpenLog(const std::string& path) noexcept {
  struct stat link {};
  const bool is_trusted_link = lstat(path.c_str(), &link) == 0 && S_ISLNK(link.st_mode) &&
                               (link.st_uid == 0 || link.st_uid == geteuid());
  if (!std::exchange(has_opened_, true) || is_trusted_link) return Os::OpenLog(path);
  return internal::OpenAboveFloor(path, O_WRONLY | O_CREAT | O_NOFOLLOW);
}

}  // namespace dwell::outside
