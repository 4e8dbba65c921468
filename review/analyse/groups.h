// The tables of `dwell report --by`: the statistics of one type of key, and the slow records by the
// value of that tag.

#ifndef DWELL_REVIEW_ANALYSE_GROUPS_H_
#define DWELL_REVIEW_ANALYSE_GROUPS_H_

#include <string>

#include "review/analyse/sums.h"
#include "telemetry/format/flow_records.h"

namespace dwell::review {

class Groups {
 public:
  struct KeyRow {
    KeyRow& operator+=(const KeyRow& other);

    std::uint64_t slow = 0;
    std::uint64_t error = 0;
    std::uint64_t unlisted_error = 0;  // Of the intervals that list it.
    Histogram time;
  };

  struct TagRow {
    TagRow& operator+=(const TagRow& other);

    std::uint64_t events = 0;
    std::uint64_t flows = 0;
    ExactSum total_us;
    double worst_us = 0;
    std::string worst_id;
  };

  // With an empty `key`, it keeps nothing.
  explicit Groups(std::string key = "") : key_(std::move(key)) {}

  void Add(const format::KeySummaryRecord& summary);
  void Add(const format::SlowRecord& event);
  void Add(const format::SlowFlowRecord& flow);
  void Merge(const Groups& other);

  const std::string& key() const { return key_; }
  // The most time first. Past `most`, and for those that no summary lists, there is "(other)".
  std::vector<std::pair<std::string, KeyRow>> Keys(bool of_flows, std::size_t most) const;
  // The most time first. Records without the tag are under "(none)".
  std::vector<std::pair<std::string, TagRow>> Tags() const;
  // The other keys and tags in the logs, or some of them.
  const ByName<std::uint64_t>& others() const { return others_; }

 private:
  bool IsKey(std::string_view name);
  void AddRecord(const format::Named<std::string_view>& tags, const TagRow& row);

  std::string key_;
  ByName<KeyRow> keys_[2];  // Of events, and of flows.
  ByName<TagRow> tags_;
  ByName<std::uint64_t> others_;
};

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_GROUPS_H_
