#include <iostream>

#include "cli/live/client/requests.h"
#include "cli/live/daemon_options.h"

namespace dwell::cli {
namespace {

struct SetCommand {
  void Define(CLI::App& app) {
    CLI::Option* threshold_option = AddDuration(
        app, "--threshold", threshold, "An event is slow when its delay plus cost is above this");
    CLI::Option* resource_option = AddResource(app, change.resource)->needs(threshold_option);
    app.add_option_function<std::string>(
           "--event", [this](const std::string& name) { change.event = name; },
           "Only this event type")
        ->type_name("NAME")
        ->needs(threshold_option)
        ->excludes(resource_option);
    app.add_option_function<std::string>(
           "--flow", [this](const std::string& name) { change.flow = name; }, "Only this flow type")
        ->type_name("NAME")
        ->needs(threshold_option)
        ->excludes(resource_option)
        ->excludes("--event");
    AddDuration(app, "--profile-threshold", profile_threshold,
                "In profile mode, events above this get a record; 0 means all");
    app.add_flag("--reload", reload, "First take modes and thresholds from the settings file");
    AddEndpoint(app, daemon);
  }

  void Run() {
    if (!threshold && !profile_threshold && !reload) {
      throw Exit("nothing to set; give --threshold, --profile-threshold or --reload", kBadUsage);
    }
    // The reload goes first, or it would undo the others.
    if (reload) std::cout << Require(live::Reload(daemon)) << '\n';
    if (threshold) {
      change.threshold = *threshold;
      std::cout << Require(live::ChangeThreshold(daemon, change)) << '\n';
    }
    if (profile_threshold) {
      std::cout << Require(live::ChangeProfileThreshold(daemon, *profile_threshold)) << '\n';
    }
  }

  live::Endpoint daemon;
  live::ThresholdChange change;
  std::optional<std::chrono::nanoseconds> threshold;
  std::optional<std::chrono::nanoseconds> profile_threshold;
  bool reload = false;
};

}  // namespace

void AddSet(CLI::App& app) {
  AddCommand<SetCommand>(app, "set",
                         "Change a running daemon's thresholds, or reload its settings");
}

}  // namespace dwell::cli
