#include "bench/verdicts/score.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "bench/verdicts/stalls.h"

namespace dwell::bench {
namespace {

using Json = nlohmann::json;

constexpr int kMissesShown = 3;       // Of each kind.
constexpr double kRoundingUs = 0.02;  // The log gives each figure to the nanosecond.

struct Column {
  std::string_view answer;
  std::string_view heading;
};

// A queued event whose delay has no known cause counts as unknown.
constexpr Column kColumns[] = {
    {"cpu", "cpu"},         {"blocked", "block"}, {"page_faults", "pages"},  {"preempted", "preem"},
    {"throttled", "throt"}, {"paused", "pause"},  {"behind_event", "event"}, {"runqueue", "runq"},
    {"backlog", "backl"},   {"unknown", "unkn"},  {"no record", "none"}};

struct Row {
  std::map<std::string, int> answers;
  int stalls = 0;
  int right_place = 0;
  int right = 0;
  std::vector<double> explained_shares;
};

double NumberAt(const Json& object, const char* key) {
  const auto found = object.find(key);
  return found != object.end() && found->is_number() ? found->get<double>() : std::nan("");
}

std::string MedianText(std::vector<double> values, double scale) {
  if (values.empty()) return "-";
  std::ranges::sort(values);
  return fmt::format("{:.1f}", values[values.size() / 2] * scale);
}

// The thread's first event of this type that was waiting or running in the middle of the stall.
const Json* RecordOf(const sim::Injection& injection, std::string_view event,
                     const std::vector<Json>& records) {
  const double middle_us = sim::InMicroseconds((injection.begin + injection.end) / 2);
  const Json* first = nullptr;
  for (const Json& record : records) {
    if (record.at("tid") != injection.tid || record.at("event") != event) continue;
    const double begin_us = NumberAt(record, "begin_us");
    if (middle_us < begin_us - std::fmax(NumberAt(record, "delay_us"), 0) ||
        middle_us > begin_us + NumberAt(record, "cost_us")) {
      continue;
    }
    if (first == nullptr || record.at("seq") < first->at("seq")) first = &record;
  }
  return first;
}

// An event that was only late has no bucket at fault. It must name the right culprit, or none.
bool NamesThePlace(const sim::Injection& injection, const Json& record,
                   const std::vector<Json>& records) {
  const sim::FaultSpec& fault = *injection.fault;
  if (fault.bucket()) return record.value("worst_bucket", "") == *fault.bucket();
  if (fault.kind == sim::FaultKind::kLateBehindHog) return !record.contains("culprit");
  const Json* culprit = RecordOf(injection, NameOf(sim::EventKind::kHousekeeping), records);
  return culprit != nullptr && culprit->value("worst_bucket", "") == "compact" &&
         record.contains("culprit") && record.at("culprit").at("seq") == culprit->at("seq");
}

// The program asks for a stop over a socket and then polls it, so it may be inside either call.
bool NamesTheCall(const StallKind& kind, const Json& record) {
  const auto worst = record.find("worst_bucket");
  const std::string bucket = worst != record.end() && worst->is_string() ? *worst : "";
  return bucket == kind.call ||
         (kind.fault == sim::FaultKind::kStop && (bucket == "recv" || bucket == "send"));
}

// Of two stalls in one turn, each must be among the causes, in its place and with its time to
// within a third. The longer must lead, unless it is a wait for a CPU.
bool ListsTheCause(const sim::Injection& injection, const sim::Injection& partner,
                   const Json& record) {
  const StallKind& kind = StallKindOf(injection.fault->kind);
  const double stall_us = sim::InMicroseconds(injection.end - injection.begin);
  const bool leads =
      kind.fault != sim::FaultKind::kHog && (partner.fault->kind == sim::FaultKind::kHog ||
                                             injection.fault->duration > partner.fault->duration);
  return (!leads || record.at("verdict") == kind.answer) &&
         std::ranges::any_of(record.at("causes"), [&](const Json& cause) {
           const Json& place = cause.at("place");
           return cause.at("verdict") == kind.answer &&
                  std::abs(NumberAt(cause, "took_us") - stall_us) <= stall_us / 3 &&
                  (place == (kind.call.empty() ? "(other)" : kind.call) ||
                   (kind.fault == sim::FaultKind::kStop && (place == "recv" || place == "send")));
         });
}

// The other stall of the same turn; or null.
const sim::Injection* PartnerOf(const sim::Injection& injection,
                                std::span<const sim::Injection> injections) {
  const auto found = std::ranges::find_if(injections, [&](const sim::Injection& other) {
    return &other != &injection && other.fault->schedule.at == injection.fault->schedule.at;
  });
  return found != injections.end() ? &*found : nullptr;
}

// Returns a line that describes a miss, or nothing.
std::string Mark(const sim::Injection& injection, const sim::Injection* partner,
                 const StallKind& kind, bool of_loop, const std::vector<Json>& records, Row& row) {
  const sim::FaultSpec& fault = *injection.fault;
  const std::string_view event = of_loop ? "turn" : NameOf(NameOf(fault.site).event);
  const Json* record = RecordOf(injection, event, records);
  const double stall_us = sim::InMicroseconds(injection.end - injection.begin);
  std::string answer = "no record";
  bool placed = false;
  if (record != nullptr) {
    answer = record->at("verdict");
    if (answer == "queued") answer = record->at("delay_cause");
    placed = of_loop ? NamesTheCall(kind, *record) : NamesThePlace(injection, *record, records);
    if (partner != nullptr) placed = ListsTheCause(injection, *partner, *record);
    if (partner != nullptr && placed) answer = kind.answer;
  }
  ++row.stalls;
  ++row.answers[answer];
  row.right_place += placed ? 1 : 0;
  if (placed && answer == kind.answer) {
    ++row.right;
    if (partner == nullptr)
      row.explained_shares.push_back(NumberAt(record->at("evidence"), "explained_us") / stall_us);
    return "";
  }
  return fmt::format("miss: {} of {:.1f} ms at {}/{}: {}\n", NameOf(fault.kind), stall_us / 1e3,
                     event, of_loop ? kind.call : fault.bucket().value_or(""),
                     record != nullptr ? record->value("why", "") : answer);
}

bool PrintMatrix(std::span<const sim::Injection> injections, const std::vector<Json>& records,
                 const Marking& marking) {
  fmt::print("{:<18}", "injected");
  for (const Column& column : kColumns) fmt::print("{:>6}", column.heading);
  fmt::print(" | place right expl%\n");
  std::string misses;
  int right = 0;
  for (StallKind kind : kStallKinds) {
    if (marking.has_quota) kind.answer = "throttled";
    Row row;
    for (const sim::Injection& injection : injections) {
      if (injection.fault->kind != kind.fault) continue;
      const std::string miss =
          Mark(injection, PartnerOf(injection, injections), kind, marking.of_loop, records, row);
      if (!miss.empty() && row.stalls - row.right <= kMissesShown) misses += miss;
    }
    if (row.stalls == 0) continue;
    fmt::print("{:<18}", NameOf(kind.fault));
    for (const Column& column : kColumns) {
      const int count = row.answers[std::string(column.answer)];
      fmt::print("{:>6}", count == 0 ? "." : std::to_string(count));
    }
    fmt::print(" |{:>6}{:>6}{:>6}\n", row.right_place, row.right,
               MedianText(row.explained_shares, 100));
    right += row.right;
  }
  const double share = right / static_cast<double>(injections.size());
  fmt::print("{}right verdict and place: {} of {}, {:.1f}% (target {:.0f}%)\n", misses, right,
             injections.size(), 100 * share, 100 * marking.target_share);
  return share >= marking.target_share;
}

// Over every slow record, the victims too.
bool PrintSums(const std::vector<Json>& records) {
  std::vector<double> slacks_us;
  int wrong = 0;
  for (const Json& record : records) {
    const double cost_us = NumberAt(record, "cost_us");
    double buckets_us = NumberAt(record, "nested_us") + NumberAt(record, "other_us");
    for (const Json& bucket : record.at("buckets")) buckets_us += NumberAt(bucket, "total_us");
    bool adds_up = std::abs(buckets_us - cost_us) <= kRoundingUs;

    const Json& thread = record.at("thread");
    const double parts_us = NumberAt(thread, "cpu_us") + NumberAt(thread, "runqueue_us") +
                            NumberAt(thread, "blocked_us");
    if (!std::isnan(parts_us)) {
      slacks_us.push_back(NumberAt(thread, "window_us") - cost_us);
      adds_up &= std::abs(parts_us - cost_us) <= slacks_us.back() + kRoundingUs;
    }
    wrong += adds_up ? 0 : 1;
  }
  fmt::print(
      "parts add up to the cost: {} of {} slow records; {} have no split of the thread's time\n"
      "the window is wider than the cost by a median of {} us\n",
      records.size() - wrong, records.size(), records.size() - slacks_us.size(),
      MedianText(slacks_us, 1));
  fmt::print("{} of them have the verdict unknown\n",
             std::ranges::count_if(
                 records, [](const Json& each) { return each.at("verdict") == "unknown"; }));
  return wrong == 0;
}

// The event type that a flow blames: the one that it ran in, or queued behind, or else queued for.
std::string BlamedBy(const Json& flow) {
  if (!flow.at("cause").contains("stage")) return "";
  const Json& stage = flow.at("stages").at(flow.at("cause").at("stage").get<std::size_t>());
  return flow.at("cause").at("part") == "delay" && stage.contains("behind")
             ? stage.at("behind").at("event")
             : stage.at("event");
}

// Over the slow flows that spent most of their time in one stall. The part that a flow blames must
// be the one that held the stall. Where an event stalled, the flow must also name that event.
bool PrintFlows(std::span<const sim::Injection> injections, const std::vector<Json>& flows) {
  int judged = 0;
  int right = 0;
  for (const Json& flow : flows) {
    const auto overlap_us = [](const sim::Injection& stall, double from_us, double length_us) {
      return std::min(from_us + length_us, sim::InMicroseconds(stall.end)) -
             std::max(from_us, sim::InMicroseconds(stall.begin));
    };
    const double total_us = NumberAt(flow, "total_us");
    const auto held = [&](const sim::Injection& stall) {
      return overlap_us(stall, NumberAt(flow, "begin_us"), total_us) > total_us / 2;
    };
    if (std::ranges::count_if(injections, held) != 1) continue;
    const sim::Injection& stall = *std::ranges::find_if(injections, held);
    const Json& cause = flow.at("cause");
    const double took_us = NumberAt(cause, "took_us");
    double from_us = NumberAt(flow, "begin_us") + total_us - took_us;
    if (cause.contains("stage")) {
      from_us = NumberAt(flow.at("stages").at(cause.at("stage").get<std::size_t>()), "begin_us") -
                (cause.at("part") == "delay" ? took_us : 0);
    }
    const bool is_right =
        overlap_us(stall, from_us, took_us) > total_us / 2 &&
        (!stall.fault->bucket() || BlamedBy(flow) == NameOf(NameOf(stall.fault->site).event));
    ++judged;
    right += is_right ? 1 : 0;
    if (!is_right && judged - right <= kMissesShown) {
      fmt::print("miss: {} at {}: {}\n", NameOf(stall.fault->kind),
                 NameOf(NameOf(stall.fault->site).event), flow.value("why", ""));
    }
  }
  if (judged > 0)
    fmt::print("slow flows that blame the right part: {} of {} (target 99%)\n", right, judged);
  return right * 100 >= judged * 99;
}

// Only perf can sample a running thread's stack, so samples are the sign that it works.
void PrintPerf(const std::vector<Json>& records) {
  std::map<std::string, int> outcomes;
  for (const Json& record : records) {
    if (record.at("verdict") != "cpu") continue;
    ++outcomes[record.contains("stacks") ? "sampled"
                                         : record.value("stacks_missing", "ended before a sample")];
  }
  fmt::print("perf, by the stacks of the cpu records:");
  for (const auto& [outcome, count] : outcomes) fmt::print(" {} {};", count, outcome);
  fmt::print("\n");
}

}  // namespace

bool PrintScore(std::span<const sim::Injection> injections, std::istream& log,
                const Marking& marking) {
  std::vector<Json> records;
  std::vector<Json> flows;
  for (std::string line; std::getline(log, line);) {
    const Json record = Json::parse(line);
    if (record.at("kind") == "slow") records.push_back(record);
    if (record.at("kind") == "slow_flow") flows.push_back(record);
  }
  PrintPerf(records);
  const bool verdicts_hold = PrintMatrix(injections, records, marking);
  const bool flows_hold = PrintFlows(injections, flows);
  return PrintSums(records) && verdicts_hold && flows_hold;
}

}  // namespace dwell::bench
