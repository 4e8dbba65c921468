// The operating system, for an observer that may be root while its service is not.

#ifndef DWELL_TELEMETRY_OUTSIDE_OBSERVER_OS_H_
#define DWELL_TELEMETRY_OUTSIDE_OBSERVER_OS_H_

#include <string>

#include "dwell/environment.h"

namespace dwell::outside {

// The log's folder may be one that the service can write. So after the first time, which is the
// operator's choice, it opens the log through no link that another user has made.
class ObserverOs final : public Os {
 public:
  int OpenLog(const std::string& path) noexcept override;

 private:
  bool has_opened_ = false;
};

}  // namespace dwell::outside

#endif  // DWELL_TELEMETRY_OUTSIDE_OBSERVER_OS_H_
