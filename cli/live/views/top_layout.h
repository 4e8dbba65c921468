// What `dwell top` shows in a window of a given size. It knows nothing of terminals.

#ifndef DWELL_CLI_LIVE_VIEWS_TOP_LAYOUT_H_
#define DWELL_CLI_LIVE_VIEWS_TOP_LAYOUT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "cli/live/client/reply_parser.h"
#include "cli/live/views/interval.h"

namespace dwell::live {

struct TopState {
  std::optional<Stats> stats;  // The last good reply.
  Interval interval;           // What ended with it, with views into it.
  absl::Status failure;        // Of the last request.
  double silent_us = 0;        // Since the last good reply.
  std::string notice;          // What a key did.
  int first_row = 0;
};

enum class Style : std::uint8_t { kPlain, kTitle, kHeading, kFaint, kWarning, kAlarm };

struct ScreenLine {
  std::string text;  // Printable. Wide characters can make it wider than the window.
  Style style = Style::kPlain;
};

// At most `height` lines. It brings `state.first_row` into range.
std::vector<ScreenLine> LayOutTop(TopState& state, int width, int height);

}  // namespace dwell::live

#endif  // DWELL_CLI_LIVE_VIEWS_TOP_LAYOUT_H_
