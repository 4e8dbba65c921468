#include <fmt/core.h>

#include <iostream>

#include "cli/command.h"
#include "dwell/internal/last_moments.h"
#include "review/read/dump_reader.h"
#include "telemetry/format/quantity.h"
#include "telemetry/format/record_writer.h"
#include "telemetry/format/run_records.h"
#include "telemetry/format/text.h"

namespace dwell::cli {
namespace {

struct RecoverCommand {
  void Define(CLI::App& app) {
    app.add_option("file", path, "The file of recorder.path, or a dump")
        ->required()
        ->type_name("FILE");
    app.add_flag("--no-history", without_history, "Leave out the line for each past event");
  }

  void PrintHistory(const review::Dump& dump) const {
    if (!dump.warning.empty()) Warn(dump.warning);
    Warn(fmt::format("the history has {} events, and every thread's for its last {}",
                     format::CountText(dump.head.count),
                     format::DurationText(std::max(dump.head.to_us - dump.head.from_us, 0.0))));
    if (without_history) return;
    dump.ForEachRecord(
        [](const format::HistoryRecord& event) { std::cout << format::LineOf(event) << '\n'; });
  }

  void PrintDump() const {
    const review::Dump dump = Require(review::Dump::Read(path));
    std::cout << format::LineOf<format::DumpRecord>(dump.head) << '\n';
    for (const format::DumpedMark& mark : dump.head.marks) {
      const format::MarkRecord record{{dump.head, dump.UtcOf(mark.at_us)}, mark.at_us, mark.text};
      std::cout << format::LineOf(record) << '\n';
    }
    PrintHistory(dump);
  }

  void Run() const {
    if (path.ends_with(format::kDumpExtension)) return PrintDump();
    const absl::StatusOr<internal::LastMoments> moments = internal::RecoverFile(path);
    const std::string name = format::Printable(path);
    if (!moments.ok()) throw Exit(name + ": " + std::string(moments.status().message()));
    Warn(format::Printable(moments->sentence));
    for (const std::string& warning : moments->warnings) Warn(fmt::format("{}: {}", name, warning));
    std::cout << moments->header << '\n';
    for (const std::string& line : moments->lines) std::cout << line << '\n';
    PrintHistory(Require(review::Dump::Parse(moments->dump, path)));
  }

  std::string path;
  bool without_history = false;
};

}  // namespace

void AddRecover(CLI::App& app) {
  AddCommand<RecoverCommand>(app, "recover",
                             "A dead process's last moments, or a dump, as JSON Lines");
}

}  // namespace dwell::cli
