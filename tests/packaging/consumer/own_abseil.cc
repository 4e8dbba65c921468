// A host that gives one of dwell's errors a payload, which only its own Abseil can handle.

#include <dwell/options.h>

#include "absl/strings/cord.h"

int main() {
  dwell::Options options;
  const absl::Status error = dwell::ApplySettingsFile("missing.toml", options);
  const absl::Cord payload(std::string(5000, 'x'));
  absl::Status copy = error;
  copy.SetPayload("host", payload);
  const bool whole = !error.ok() && copy != error && copy.GetPayload("host") == payload &&
                     copy.ToString().find("missing.toml") != std::string::npos;
  return whole ? 0 : 1;
}
