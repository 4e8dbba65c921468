// What Options::on_slow is given. docs/log-format.md describes the fields, under the same names.

#ifndef DWELL_SLOW_RECORD_H_
#define DWELL_SLOW_RECORD_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace dwell {

// A slow event or a slow flow.
struct SlowRecord {
  struct Stage {
    std::string event;
    double delay_us = 0;
    double cost_us = 0;
    std::string waited_for;  // Empty if it was queued.
  };

  // One of these two is empty.
  std::string event;
  std::string flow;

  std::string id;  // As `dwell show --id` takes it.
  std::string why;
  double total_us = 0;  // For an event, its delay plus its cost.
  double threshold_us = 0;
  std::map<std::string, std::string> tags;  // With the keys.
  std::string json;                         // The whole line of the log.

  // For an event.
  int resource = 0;
  int thread_index = 0;
  std::uint64_t seq = 0;
  std::string verdict;
  std::string worst_bucket;
  std::optional<double> delay_us;
  double cost_us = 0;
  std::map<std::string, double> bucket_us;

  // For a flow.
  std::vector<Stage> stages;
  double tail_us = 0;
};

}  // namespace dwell

#endif  // DWELL_SLOW_RECORD_H_
