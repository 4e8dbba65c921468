#include <CLI/CLI.hpp>
#include <iostream>

#include "cli/command.h"

int main(int argc, char** argv) {
  using namespace dwell::cli;
  CLI::App app("Tells where a slow event's time went, and why.", "dwell");
  app.set_version_flag("--version", "dwell " DWELL_VERSION);
  app.require_subcommand(1);
  AddReport(app);
  AddShow(app);
  AddDiff(app);
  AddTimeline(app);
  AddHotspots(app);
  AddExport(app);
  AddRecover(app);
  AddRun(app);
  AddMode(app);
  AddSet(app);
  AddStats(app);
  AddTop(app);
  AddDump(app);
  AddServe(app);
  AddDoctor(app);
  AddPmu(app);

  try {
    app.parse(argc, argv);
    if (!std::cout.flush()) throw Exit("cannot write to stdout");
    return 0;
  } catch (const CLI::ParseError& error) {
    if (argc == 1) std::cerr << app.help();
    return argc > 1 && app.exit(error) == 0 ? 0 : kBadUsage;
  } catch (const Exit& exit) {
    if (*exit.what() != '\0') Warn(exit.what());
    return exit.code;
  } catch (const std::bad_alloc&) {
    Warn("out of memory; with a large log, try --threads 1 or a filter");
    return kFailure;
  } catch (const std::exception& error) {
    Warn(error.what());
    return kFailure;
  }
}
