#include "review/analyse/groups.h"

#include "absl/strings/match.h"
#include "telemetry/format/text.h"

namespace dwell::review {
namespace {

constexpr std::size_t kMostOtherNames = 20;

}  // namespace

Groups::KeyRow& Groups::KeyRow::operator+=(const KeyRow& other) {
  slow += other.slow;
  error += other.error;
  unlisted_error += other.unlisted_error;
  time += other.time;
  return *this;
}

Groups::TagRow& Groups::TagRow::operator+=(const TagRow& other) {
  events += other.events;
  flows += other.flows;
  total_us += other.total_us;
  if (std::tie(other.worst_us, other.worst_id) > std::tie(worst_us, worst_id))
    std::tie(worst_us, worst_id) = std::tie(other.worst_us, other.worst_id);
  return *this;
}

bool Groups::IsKey(std::string_view name) {
  if (absl::EqualsIgnoreCase(key_, {name.data(), name.size()})) return true;
  others_.At(name);
  if (others_.size() > kMostOtherNames) others_.erase(std::prev(others_.end()));
  return false;
}

void Groups::Add(const format::KeySummaryRecord& summary) {
  const format::KeyFigures& figures = summary.interval;
  if (key_.empty() || !IsKey(figures.key)) return;
  KeyRow& row = keys_[figures.of_flows ? 1 : 0].At(figures.name);
  row += {figures.slow, figures.error, summary.unlisted_error};
  row.time += figures.time_us;
}

void Groups::AddRecord(const format::Named<std::string_view>& tags, const TagRow& row) {
  std::string_view group = "(none)";
  for (const auto& [name, value] : tags) {
    if (IsKey(name)) group = value;
  }
  (tags_.At(group) += row).total_us += row.worst_us;
}

void Groups::Add(const format::SlowRecord& event) {
  if (key_.empty()) return;
  AddRecord(event.tags,
            {.events = 1,
             .worst_us = event.delay_us.value_or(0) + event.cost_us,
             .worst_id = format::EventIdText(event.run, event.thread_index, event.seq)});
}

void Groups::Add(const format::SlowFlowRecord& flow) {
  if (key_.empty()) return;
  AddRecord(flow.tags, {.flows = 1,
                        .worst_us = flow.total_us,
                        .worst_id = format::FlowIdText(flow.run, flow.number)});
}

void Groups::Merge(const Groups& other) {
  for (const int side : {0, 1}) keys_[side] += other.keys_[side];
  tags_ += other.tags_;
  for (const auto& [name, unused] : other.others_) IsKey(name);
}

// In an interval that does not list a key, it may have had as many as any key in "(other)".
std::vector<std::pair<std::string, Groups::KeyRow>> Groups::Keys(bool of_flows,
                                                                 std::size_t most) const {
  const ByName<KeyRow>& all = keys_[of_flows ? 1 : 0];
  const auto unlisted = all.find(format::kInNoBucket);
  KeyRow rest = unlisted != all.end() ? unlisted->second : KeyRow();
  const std::uint64_t unlisted_error = rest.error;
  std::vector<std::pair<std::string, KeyRow>> rows;
  for (auto [name, row] : all) {
    row.error += unlisted_error - std::min(row.unlisted_error, unlisted_error);
    if (name != format::kInNoBucket) rows.emplace_back(name, row);
  }
  std::ranges::stable_sort(rows, std::greater(),
                           [](const auto& row) { return row.second.time.total_us.value(); });
  for (; rows.size() > most; rows.pop_back()) {
    const KeyRow& row = rows.back().second;
    rest += {.slow = row.slow, .time = row.time};
    rest.error = std::max(rest.error, row.time.count + row.error);
  }
  if (rest.time.count > 0) rows.emplace_back(format::kInNoBucket, rest);
  return rows;
}

std::vector<std::pair<std::string, Groups::TagRow>> Groups::Tags() const {
  std::vector<std::pair<std::string, TagRow>> rows(tags_.begin(), tags_.end());
  if (rows.size() == 1 && rows[0].first == "(none)") return {};
  std::ranges::stable_sort(rows, std::greater(),
                           [](const auto& row) { return row.second.total_us.value(); });
  return rows;
}

}  // namespace dwell::review
