// The key that a field list gives to a member, for output that shares a name with the log.

#ifndef DWELL_REVIEW_READ_KEY_OF_H_
#define DWELL_REVIEW_READ_KEY_OF_H_

#include <string_view>

#include "telemetry/format/fields.h"

namespace dwell::review {

// KeyOf(&format::Envelope::version) is "v". It walks the list, so a loop should keep the result.
template <typename Record, typename Member>
std::string_view KeyOf(Member Record::*member) {
  const Record record{};
  std::string_view found;
  auto compare = [&](std::string_view key, const auto& each, format::FieldFlags = format::kPlain) {
    if (static_cast<const void*>(&each) == &(record.*member)) found = key;
  };
  Record::Fields(record, compare);
  return found;
}

}  // namespace dwell::review

#endif  // DWELL_REVIEW_READ_KEY_OF_H_
