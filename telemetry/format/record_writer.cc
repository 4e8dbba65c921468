#include "telemetry/format/record_writer.h"

#include <algorithm>
#include <chrono>

namespace dwell::format {

// By hand, since a general formatter would take a third of a profile record's time.
void RecordWriter::Write(UtcTime time) {
  using namespace std::chrono;
  const sys_time<microseconds> moment{microseconds(std::max<std::int64_t>(time.us, 0))};
  const year_month_day date{floor<days>(moment)};
  const hh_mm_ss clock{moment - floor<days>(moment)};
  char text[] = "0000-00-00T00:00:00.000000Z";
  const auto put = [&text](std::size_t last, std::int64_t number, int digits) {
    for (; digits > 0; --digits, number /= 10) text[last--] = static_cast<char>('0' + number % 10);
  };
  put(3, static_cast<int>(date.year()), 4);
  put(6, static_cast<unsigned>(date.month()), 2);
  put(9, static_cast<unsigned>(date.day()), 2);
  put(12, clock.hours().count(), 2);
  put(15, clock.minutes().count(), 2);
  put(18, clock.seconds().count(), 2);
  put(25, clock.subseconds().count(), 6);
  json_.Value(std::string_view(text));
}

void RecordWriter::Write(const Address& address) {
  json_.Array([&] {
    if (address.module.empty() && address.name.empty())
      return void(json_.Value(std::nullopt).Value(address.offset));
    const auto same = [&](const Module& module) {
      return module.path == address.module && module.name == address.name;
    };
    const auto index = std::find_if(modules_.begin(), modules_.end(), same) - modules_.begin();
    if (index == std::ssize(modules_)) {
      modules_.push_back({.path = address.module, .stamp = address.stamp, .name = address.name});
      if (!address.build_id.empty()) modules_.back().build_id = address.build_id;
    }
    json_.Value(index).Value(address.offset);
  });
}

}  // namespace dwell::format
