// The flags that choose logs and filter them, for the commands that read logs.

#ifndef DWELL_CLI_LOGS_LOG_INPUT_H_
#define DWELL_CLI_LOGS_LOG_INPUT_H_

#include <string>
#include <vector>

#include "cli/command.h"
#include "review/analyse/lookup.h"
#include "review/analyse/pipeline.h"

namespace dwell::cli {

// CLI11 would wrap -1 around to the largest count.
inline CLI::Validator NotNegative() {
  return CLI::Range(std::int64_t{0}, INT64_MAX).description("");
}

// For an --id that is only a number.
void WarnOfOtherMatches(const review::Lookup& lookup);

struct LogInput {
  void DefineLogs(CLI::App& app);
  void DefineFilters(CLI::App& app);
  void DefineBinaries(CLI::App& app);
  // --id, which narrows `filter` to the run that it names.
  void DefineId(CLI::App& app, review::Lookup& lookup, const std::string& purpose);

  // Fills the tables, with progress on a terminal, and tells on stderr of what could not be read.
  template <typename... Tables>
  review::ReadOutcome Read(Tables&... tables) {
    BeginRead();
    return EndRead(review::Analyse(options, filter, tables...));
  }

  // The same on one thread, for a command that keeps no table. It applies no filter.
  void ReadInOrder(const std::function<void(const review::Record&)>& consume);

  // Refuses to write over one of the logs.
  void CheckOutput(const std::string& path) const;

  review::ReadOptions options;
  review::Filter filter;
  std::vector<std::string> binaries;

 private:
  void BeginRead();
  review::ReadOutcome EndRead(const absl::StatusOr<review::ReadOutcome>& outcome);

  bool progress_shown_ = false;
};

}  // namespace dwell::cli

#endif  // DWELL_CLI_LOGS_LOG_INPUT_H_
