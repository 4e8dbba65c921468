// Folds logs into tables.
//
// A table is any copyable type with Merge(const Table&), and an Add for each kind of record that it
// wants. An Add for a ProfileRecord also gets SlowRecords, which extend it, unless they have their
// own. A table that must know what the filters on time, verdict and tags leave out has a Note
// instead.
//
// Each thread fills its own copy, so the result must not depend on the order of Adds or Merges: sum
// with ExactSum, and break every tie.

#ifndef DWELL_REVIEW_ANALYSE_PIPELINE_H_
#define DWELL_REVIEW_ANALYSE_PIPELINE_H_

#include <tuple>
#include <vector>

#include "review/analyse/filter.h"
#include "review/read/log_reader.h"

namespace dwell::review {

template <typename Table, typename Kind>
void AddIfWanted(Table& table, const Kind& record, bool is_chosen) {
  if constexpr (requires { table.Note(record); }) table.Note(record);
  if constexpr (requires { table.Add(record); }) {
    if (is_chosen) table.Add(record);
  }
}

// `tables` are empty, and carry any options of their own.
template <typename... Tables>
absl::StatusOr<ReadOutcome> Analyse(const ReadOptions& options, const Filter& filter,
                                    Tables&... tables) {
  std::vector<std::tuple<Tables...>> copies(options.threads, {tables...});
  absl::StatusOr<ReadOutcome> outcome =
      ReadLogs(options, [&](std::size_t thread, const Record& record) {
        if (!filter.IsInScope(record)) return;
        const bool is_chosen = filter.Chooses(record);
        std::visit(
            [&](const auto* kind) {
              (AddIfWanted(std::get<Tables>(copies[thread]), *kind, is_chosen), ...);
            },
            record);
      });
  for (; !copies.empty(); copies.pop_back()) (tables.Merge(std::get<Tables>(copies.back())), ...);
  return outcome;
}

}  // namespace dwell::review

#endif  // DWELL_REVIEW_ANALYSE_PIPELINE_H_
