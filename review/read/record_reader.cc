#include "review/read/record_reader.h"

#include "review/read/key_of.h"

namespace dwell::review {

void RefuseWithout(std::string_view key) {
  if (key == KeyOf(&format::EventOrigin::event)) throw BadRecord{"it names no event"};
  if (key == KeyOf(&format::SummaryRecord::interval) || key == KeyOf(&format::Interval::start))
    throw BadRecord{"it is a summary with no interval"};
  throw BadRecord{"it has no " + std::string(key)};
}

[[gnu::noinline]] void RecordReader::Read(const JsonValue& value, format::Address& address) {
  if (modules_.empty()) {
    if (const std::optional<JsonValue> list = root_.Member(format::kModulesKey))
      Read(*list, modules_);
  }
  int position = 0;
  for (const simdjson::dom::element element : value.List()) {
    const JsonValue item{value.key, element};
    if (position++ > 0) {
      address.offset = item.Count();
    } else if (element.is_null()) {
      static const std::string_view pid_key = KeyOf(&format::Origin::pid);
      if (const std::optional<JsonValue> pid = root_.Member(pid_key)) address.pid = pid->Id();
    } else {
      if (item.Count() >= modules_.size()) item.Refuse("in one of the record's modules");
      const format::Module& module = modules_[item.Count()];
      address = {module.path, module.build_id.value_or(""), 0, module.stamp, module.name};
    }
  }
  if (position != 2) value.Refuse("a module and an offset");
}

void RecordReader::Check(const JsonValue& value, const format::Bins& bins,
                         std::string_view missing) {
  if (!missing.empty()) value.Refuse("a histogram");
  if (!std::all_of(bins.mid_us.begin(), bins.mid_us.end(), JsonValue::IsDuration))
    JsonValue{KeyOf(&format::Bins::mid_us)}.Refuse("a duration");
  if (bins.count.size() != bins.mid_us.size())
    value.Refuse("a histogram with a count for each bin");
}

}  // namespace dwell::review
