#include "telemetry/diagnose/places.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "telemetry/segment/names.h"

namespace dwell::internal {
namespace {

using Row = std::vector<double>;  // The capture's buckets, then time in none, then nested events.

constexpr int kFittingRounds = 60;
// How much a guess that cause and place are unrelated weighs, beside the readings.
constexpr double kWeightOfNoEvidence = 0.002;
// A cause and a place whose times differ by less than this share of the cost are taken to match.
constexpr double kMatchingShare = 0.03;

double SumOf(const Row& row) { return std::accumulate(row.begin(), row.end(), 0.0); }

// A lap is named as it ends, so the one that is running is the next in the order of first use.
std::size_t ColumnOf(Position position, const Capture& capture) {
  const std::span<const BucketUse> buckets = capture.buckets();
  if (position.depth > capture.head().depth + 1) return buckets.size() + 1;
  if (position.kind == Position::kInNoBucket)
    return capture.head().has_laps != 0 ? 0 : buckets.size();
  const auto found = std::find_if(buckets.begin(), buckets.end(), [&](const BucketUse& use) {
    return Index(use.bucket) == position.bucket;
  });
  const auto column = static_cast<std::size_t>(found - buckets.begin());
  return std::min(column + (position.kind == Position::kAfterLap ? 1 : 0), buckets.size());
}

// How much of a sample's blocked time was a pause. An observer that was paused along with its host
// has one long span in place of readings. So has a long sleep, but only a stop wakes the thread.
double PausedShare(const Accounting::Sample& sample, const Accounting& time, double paused_us) {
  if (sample.was_stopped) return 1;
  const auto is_long = [&](const Accounting::Sample& it) { return it.span_us >= 0.8 * paused_us; };
  const auto woke = [&](const Accounting::Sample& it) {
    return is_long(it) && it.parts_us[Accounting::kOnCpu] > 0;
  };
  if (!is_long(sample) || (!woke(sample) && std::ranges::any_of(time.samples, woke))) return 0;
  return std::min(1.0, paused_us / sample.span_us);
}

Row Sampled(const Cause& cause, const Causes& all, const Capture& capture, const Accounting& time,
            std::size_t columns) {
  const auto pause = std::ranges::find(all, format::Verdict::kPaused, &Cause::verdict);
  const bool shares_with_pause = cause.part == Accounting::kBlocked && pause != all.end();
  Row row(columns);
  Row faults(columns);
  for (const Accounting::Sample& sample : time.samples) {
    double share = shares_with_pause ? PausedShare(sample, time, pause->us) : 0;
    if (!shares_with_pause || &cause != &*pause) {
      share = 1 - share;
    } else if (sample.has_moved && !sample.was_stopped) {
      share = 0;  // The pause may have struck anywhere on the way.
    }
    row[ColumnOf(sample.position, capture)] += share * sample.parts_us[cause.part];
    faults[ColumnOf(sample.position, capture)] += sample.faults;
  }
  if (cause.verdict != format::Verdict::kPageFaults || SumOf(faults) == 0) return row;
  const double us_per_fault = cause.us / SumOf(faults);
  for (double& cell : faults) cell *= us_per_fault;
  return faults;
}

void Fit(const Causes& causes, const Row& places_us, std::vector<Row>& table) {
  for (int round = 0; round < kFittingRounds; ++round) {
    for (std::size_t column = 0; column < places_us.size(); ++column) {
      double sum = 0;
      for (const Row& row : table) sum += row[column];
      for (Row& row : table) row[column] *= sum > 0 ? places_us[column] / sum : 0;
    }
    for (std::size_t i = 0; i < table.size(); ++i) {
      const double sum = SumOf(table[i]);
      for (double& cell : table[i]) cell *= sum > 0 ? causes[i].us / sum : 0;
    }
  }
}

Place PlaceAt(std::size_t column, std::size_t buckets) {
  if (column < buckets) return {Place::Kind::kBucket, column};
  return {column == buckets ? Place::Kind::kOther : Place::Kind::kNested};
}

}  // namespace

std::vector<PlacedCause> PlaceCauses(const Causes& causes, const Capture& capture,
                                     const Accounting& time, double least_us, TickRate rate) {
  const CaptureHead& head = capture.head();
  const double cost_us = rate.Us(head.event.cost_ticks);
  Row places_us;
  for (const BucketUse& use : capture.buckets()) places_us.push_back(rate.Us(use.total_ticks));
  places_us.insert(places_us.end(), {rate.Us(head.other_ticks), rate.Us(head.nested_ticks)});

  const auto match = [&](const Cause& cause, double place_us) {
    const auto is_near = [&](double us) {
      return std::abs(cause.us - us) <= kMatchingShare * cost_us;
    };
    return is_near(place_us) && std::ranges::count_if(places_us, is_near) == 1;
  };
  std::vector<Row> sampled;
  Row unseen_us = places_us;  // Where a cause that no reading saw is likeliest.
  for (const Cause& cause : causes) {
    const Row& row = sampled.emplace_back(Sampled(cause, causes, capture, time, places_us.size()));
    for (std::size_t column = 0; column < row.size(); ++column)
      unseen_us[column] = std::max(unseen_us[column] - row[column], places_us[column] / 20);
  }
  std::vector<Row> table;
  for (const Cause& cause : causes) {
    Row& row = table.emplace_back(sampled[table.size()]);
    for (std::size_t column = 0; column < row.size(); ++column) {
      row[column] += kWeightOfNoEvidence * cause.us * unseen_us[column] / cost_us;
      if (match(cause, places_us[column])) row[column] += cause.us / 2;
    }
  }
  Fit(causes, places_us, table);

  std::vector<PlacedCause> placed;
  for (std::size_t i = 0; i < causes.size(); ++i) {
    const std::size_t first = placed.size();
    for (std::size_t column = 0; column < places_us.size(); ++column) {
      const double us = std::min(table[i][column], places_us[column]);
      const double forced_us = causes[i].us + places_us[column] - cost_us;
      const bool is_founded =
          std::max(sampled[i][column], forced_us) >= us / 3 || match(causes[i], places_us[column]);
      if (!is_founded || us < std::min(least_us, causes[i].us / 2)) continue;
      placed.push_back({causes[i], PlaceAt(column, capture.buckets().size())});
      // The fitting comes near all of a cause, but never reaches it.
      placed.back().us = us > 0.97 * causes[i].us ? std::min(causes[i].us, places_us[column]) : us;
    }
    if (placed.size() == first) placed.push_back({causes[i], {}});
    std::stable_sort(placed.begin() + static_cast<std::ptrdiff_t>(first), placed.end(),
                     [](const Cause& a, const Cause& b) { return a.us > b.us; });
  }
  return placed;
}

}  // namespace dwell::internal
