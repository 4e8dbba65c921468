// Prometheus reads exemplars only from OpenMetrics text, which differs a little from its own.

#ifndef DWELL_CLI_LIVE_METRICS_OPEN_METRICS_H_
#define DWELL_CLI_LIVE_METRICS_OPEN_METRICS_H_

#include <map>
#include <string>

namespace dwell::live {

// `exemplars` are as in format::MetricsReply.
std::string ToOpenMetrics(const std::string& text,
                          const std::map<std::string, std::string, std::less<>>& exemplars);

}  // namespace dwell::live

#endif  // DWELL_CLI_LIVE_METRICS_OPEN_METRICS_H_
