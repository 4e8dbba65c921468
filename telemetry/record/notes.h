#ifndef DWELL_TELEMETRY_RECORD_NOTES_H_
#define DWELL_TELEMETRY_RECORD_NOTES_H_

#include <string_view>

#include "telemetry/segment/notes.h"

namespace dwell::internal {

// Hands the reporter a note from a host's thread. It does nothing between runs. A note that finds
// no room is counted.
void PostNote(Note::Kind kind, std::string_view text) noexcept;

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_RECORD_NOTES_H_
