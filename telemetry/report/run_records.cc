#include "telemetry/report/run_records.h"

#include <array>
#include <cmath>

#include "telemetry/format/record_writer.h"

namespace dwell::internal {
namespace {

// A record's text is a view, so the indices that it uses as keys need a home.
std::string_view IndexText(int resource) {
  static constexpr auto kDigits = [] {
    std::array<std::array<char, 3>, kMaxResources> digits{};
    for (int i = 0; i < kMaxResources; ++i) {
      digits[i] = {static_cast<char>('0' + i / 100), static_cast<char>('0' + i / 10 % 10),
                   static_cast<char>('0' + i % 10)};
    }
    return digits;
  }();
  return std::string_view(kDigits.at(resource).data(), 3)
      .substr(resource < 10    ? 2
              : resource < 100 ? 1
                               : 0);
}

// The middle of a bin is right to 0.8%, so more digits would only make the log longer.
double ToFiveDigits(double value) {
  if (value <= 0) return 0;
  const double digits = 4 - std::floor(std::log10(value));
  const double unit = std::pow(10, std::abs(digits));
  return digits >= 0 ? std::round(value * unit) / unit : std::round(value / unit) * unit;
}

format::CounterState StateOf(const CounterSetup::Counter& counter) {
  const pmu::CounterPlan::Entry* entry = counter.entry;
  if (entry == nullptr || entry->missing == pmu::Missing::kNone)
    return {.works = true, .user_only = entry != nullptr && entry->user_only};
  return {.works = false, .missing = pmu::MissingName(entry->missing), .why = entry->why};
}

}  // namespace

format::Figures FiguresOf(const Distribution& distribution, bool with_bins) {
  format::Figures figures{.count = distribution.count,
                          .total_us = distribution.total_us,
                          .min_us = distribution.min_us,
                          .mean_us = distribution.mean_us,
                          .p50_us = distribution.PercentileUs(50),
                          .p99_us = distribution.PercentileUs(99),
                          .max_us = distribution.max_us};
  if (!with_bins) return figures;
  figures.bins = {.within = 0.008};
  for (const Distribution::Bin& bin : distribution.bins) {
    figures.bins->mid_us.push_back(ToFiveDigits(bin.mid_us));
    figures.bins->count.push_back(bin.count);
  }
  return figures;
}

format::Settings SettingsOf(const ModesAndThresholds& settings) {
  format::Settings fields;
  fields.mode = format::NameOf(settings.mode, format::kModeNames);
  fields.threshold_us = format::InUs(settings.threshold);
  fields.profile_threshold_us = format::InUs(settings.profile_threshold);
  for (const auto& [index, own] : settings.resources) {
    fields.resources.push_back({IndexText(index),
                                {format::NameOf(settings.ModeOf(index), format::kModeNames),
                                 format::InUs(settings.ThresholdOf(index))}});
  }
  for (const auto& [name, threshold] : settings.event_thresholds)
    fields.events.push_back({name, {"", format::InUs(threshold)}});
  for (const auto& [name, threshold] : settings.flow_thresholds)
    fields.flows.push_back({name, {"", format::InUs(threshold)}});
  return fields;
}

// Bins for every bucket would treble the size of a summary, so buckets go without.
format::SeriesFigures FiguresOf(const EventStats& stats, bool with_bins) {
  format::SeriesFigures figures{.count = stats.count,
                                .slow = stats.slow,
                                .delay = FiguresOf(stats.delay, with_bins),
                                .cost = FiguresOf(stats.cost, with_bins)};
  for (const auto& [name, distribution] : stats.buckets)
    figures.buckets.emplace_back(name, FiguresOf(distribution, false));
  for (const auto& [name, distribution] : stats.spans)
    figures.spans.emplace_back(name, FiguresOf(distribution, with_bins));
  figures.counts.assign(stats.counts.begin(), stats.counts.end());
  if (stats.unmeasured_us > 0) figures.unmeasured_us = stats.unmeasured_us;
  return figures;
}

std::string HeaderLine(const RunSetup& setup, RunState& state, const WatchedProcess& process) {
  const RecordClock clock(setup.os, state.rate);
  const ModesAndThresholds settings = state.settings.Current();
  const Options::Log& log = setup.options.log;
  const Tick now = Now();

  format::HeaderRecord record;
  clock.Stamp(record, process.run_identity(), now);
  record.program = process.identity().program;
  if (process.has_header.load()) record.continues = true;
  if (setup.place == RunSetup::Place::kOutside) record.is_outside = true;
  record.dwell_version = DWELL_VERSION;
  record.monotonic_us = clock.MonotonicUs(now);
  record.clock = {setup.clock.source,
                  static_cast<std::uint64_t>(std::llround(state.rate.per_second)),
                  setup.clock.fallback_reason};
  record.settings = SettingsOf(settings);
  record.settings->log = {log.max_bytes, log.files, log.burst, log.per_second,
                          format::InUs(log.summary_interval)};
  for (const CounterSetup::Counter& counter : setup.counters().counters())
    record.counters.emplace_back(counter.name, StateOf(counter));
  record.notices.assign(setup.notices.begin(), setup.notices.end());
  return format::LineOf(record);
}

format::SummaryRecord SummaryOf(const RecordClock& clock, const format::RunIdentity& run,
                                const Statistics::Summary& summary, Tick from, Tick to) {
  format::SummaryRecord record;
  clock.Stamp(record, run, to);
  record.resource = summary.lifetime.resource;
  record.resource_name = summary.lifetime.resource_name;
  record.event = summary.lifetime.event;
  record.lifetime = FiguresOf(summary.lifetime, /*with_bins=*/false);
  record.interval = {FiguresOf(summary.interval, /*with_bins=*/true), clock.Utc(from),
                     clock.Utc(to), clock.MonotonicUs(from), clock.MonotonicUs(to)};
  return record;
}

std::string NoteLine(const RecordClock& clock, const format::RunIdentity& run, const Note& note) {
  format::ChangeRecord record;
  clock.Stamp(record, run, note.at);
  record.at_us = clock.MonotonicUs(note.at);
  record.text = note.text();
  if (note.kind == Note::Kind::kMark || note.kind == Note::Kind::kLastMark)
    return format::LineOf<format::MarkRecord>(record);
  record.by = note.kind == Note::Kind::kChangeByOperator ? "operator" : "host";
  return format::LineOf(record);
}

}  // namespace dwell::internal
