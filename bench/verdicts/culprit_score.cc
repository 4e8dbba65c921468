#include "bench/verdicts/culprit_score.h"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

namespace dwell::bench {
namespace {

using Json = nlohmann::json;

struct Truth {
  std::string kind;
  double middle_us = 0;
  std::string function;  // These two are "-" where there is none to name.
  std::string culprit;
};

struct Tally {
  int stalls = 0;
  int right = 0;
  int wrong = 0;
};

// The holder at the end of the chain, the file or peer, or who had the CPU; empty if it names none.
std::string CulpritIn(const Json& record) {
  if (record.at("verdict") == "preempted")
    return record.contains("competitors") ? record["competitors"][0].at("name") : "";
  if (record.contains("locks")) {
    const Json& holder = record["locks"].back().at("holder");
    return holder.is_null() ? "" : holder.at("name");
  }
  return record.value("wait", Json::object()).value("object", "");
}

}  // namespace

bool PrintCulpritScore(const std::string& journal_path, const std::string& log_path,
                       double target_share) {
  std::vector<Json> records;
  std::ifstream log(log_path);
  for (std::string line; std::getline(log, line);) {
    if (Json record = Json::parse(line); record.at("kind") == "slow")
      records.push_back(std::move(record));
  }
  std::map<std::string, Tally> tallies;
  Tally all;
  std::ifstream journal(journal_path);
  for (Truth truth; journal >> truth.kind >> truth.middle_us >> truth.function >> truth.culprit;) {
    const auto record = std::ranges::find_if(records, [&truth](const Json& each) {
      const double since_us = truth.middle_us - each.at("begin_us").get<double>();
      return since_us >= 0 && since_us <= each.at("cost_us");
    });
    const std::string why = record != records.end() ? record->at("why") : "no record";
    bool is_right = true;
    bool is_wrong = false;
    const auto mark = [&](const std::string& expected, const std::string& named) {
      if (expected == "-") return;
      is_right &= named.ends_with(expected) && why.find(expected) != std::string::npos;
      is_wrong |= !named.empty() && !named.ends_with(expected);
    };
    mark(truth.function,
         record != records.end() && record->contains("code") ? (*record)["code"]["path"][0] : "");
    mark(truth.culprit, record != records.end() ? CulpritIn(*record) : "");
    for (Tally* tally : {&tallies[truth.kind], &all}) {
      ++tally->stalls;
      tally->right += is_right ? 1 : 0;
      tally->wrong += is_wrong ? 1 : 0;
    }
    const Tally& own = tallies[truth.kind];
    if (is_wrong || (!is_right && target_share > 0 && own.stalls - own.right <= 2))
      fmt::print("{}: {}: {}\n", is_wrong ? "wrong" : "unnamed", truth.kind, why);
  }
  fmt::print("{:<14}{:>7}{:>7}{:>7}\n", "injected", "stalls", "right", "wrong");
  tallies["(all)"] = all;
  for (const auto& [kind, tally] : tallies)
    fmt::print("{:<14}{:>7}{:>7}{:>7}\n", kind, tally.stalls, tally.right, tally.wrong);
  return all.stalls > 0 && all.right >= target_share * all.stalls &&
         all.wrong <= std::max(1.0, 0.01 * all.stalls);
}

}  // namespace dwell::bench
