// What dwell takes from a host besides the time of its events: start-up, memory and wake-ups.

#include <dwell/dwell.h>
#include <fmt/core.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <latch>
#include <random>
#include <string>
#include <thread>

#include "bench/measure.h"
#include "bench/watched.h"

namespace {

constexpr std::uint64_t kEvents = 100'000'000;

// `key` is a line's first word in smaps_rollup.
std::int64_t MemoryKiB(std::string_view key) {
  std::ifstream status("/proc/self/smaps_rollup");
  std::int64_t kib = 0;
  for (std::string word; status >> word;) {
    if (word == key) status >> kib;
  }
  return kib;
}

std::int64_t BackgroundSwitches() {
  rusage process{};
  rusage thread{};
  getrusage(RUSAGE_SELF, &process);
  getrusage(RUSAGE_THREAD, &thread);
  return process.ru_nvcsw - thread.ru_nvcsw;
}

struct Shape {
  dwell::EventType type;
  std::vector<dwell::Bucket> buckets;
  bool has_span;
};

Shape MakeShape(const char* name, std::initializer_list<const char*> buckets, bool has_span) {
  Shape shape{dwell::RegisterEvent(name), {}, has_span};
  for (const char* bucket : buckets) shape.buckets.push_back(dwell::RegisterBucket(bucket));
  return shape;
}

// Hands in times from 16 ticks to a million, spread evenly over the powers of two, to touch many
// bins.
void Record(dwell::ProfileManager& profile, const Shape& shape, std::minstd_rand& random) {
  static const dwell::SpanType kRequest = dwell::RegisterSpan("request");
  const auto ticks = [&random] { return 16 + (random() >> (11 + random() % 20)); };
  const dwell::Tick began = dwell::Now();
  dwell::Tick ended = began;
  dwell::Event event(profile, shape.type, began - ticks(), began);
  for (const dwell::Bucket bucket : shape.buckets) {
    const dwell::Tick part = ticks();
    event.AddCost(bucket, part);
    ended += part;
  }
  if (shape.has_span) event.EndSpan(kRequest, began - ticks());
  event.End(ended);
}

// dwell-sim's event types, on one thread.
void RecordMany() {
  const Shape shapes[] = {
      MakeShape("enqueue", {"bindings", "resume", "dequeue", "copy", "enqueue", "send"}, false),
      MakeShape("recv_request", {"probe", "get_count", "alloc", "recv"}, false),
      MakeShape("recv_complete", {"test", "enqueue"}, true),
      MakeShape("send_complete", {"test", "free"}, true)};
  std::minstd_rand random;
  const std::int64_t before_kib = MemoryKiB("Rss:");
  for (std::uint64_t done = 1, next_report = 1'000'000; done <= kEvents; ++done) {
    Record(dwell::ProfileManager::Get(0), shapes[done % std::size(shapes)], random);
    if (done != next_report) continue;
    next_report *= 10;
    const dwell::Health health = dwell::TakeSnapshot().health;
    fmt::print("after {:>9} events: {} KiB more resident, {} KiB under the cap\n", done,
               MemoryKiB("Rss:") - before_kib, health.memory_bytes / 1024);
  }
}

// Every thread has `events` events of every type on every resource, and each uses every bucket.
struct Width {
  int threads;
  int resources;
  int types;
  int buckets;
  int events;
};

// Times as a daemon's steps have them: each bucket has a usual time of its own, and varies about it
// by a factor of four each way.
void RecordUsual(dwell::ProfileManager& profile, const Shape& shape, std::minstd_rand& random) {
  const auto about = [&random](dwell::Tick usual) {
    const dwell::Tick least = usual / 4 << random() % 4;
    return least + random() % least;
  };
  const dwell::Tick began = dwell::Now();
  dwell::Tick ended = began;
  dwell::Event event(profile, shape.type, began - about(10'000), began);
  for (std::size_t i = 0; i < shape.buckets.size(); ++i) {
    const dwell::Tick part = about(1000 * (i + 1));
    event.AddCost(shape.buckets[i], part);
    ended += part;
  }
  event.End(ended);
}

void MeasureWidth(const Width& width, decltype(Record) record, const char* times, bool in_file) {
  std::vector<Shape> shapes(width.types);
  for (int type = 0; type < width.types; ++type) {
    shapes[type].type = dwell::RegisterEvent(fmt::format("type{}", type));
    for (int bucket = 0; bucket < width.buckets; ++bucket)
      shapes[type].buckets.push_back(dwell::RegisterBucket(fmt::format("bucket{}", bucket)));
  }
  // The threads wait between the steps, so that all are alive at each reading.
  std::latch started(width.threads);
  std::latch may_record(1);
  std::latch half_done(width.threads);
  std::latch may_go_on(1);
  std::latch done(width.threads);
  std::latch may_end(1);
  const auto serve = [&](int seed) {
    std::minstd_rand random(seed);
    const auto record_half = [&] {
      for (int i = 0; i < width.events / 2 * width.resources; ++i) {
        for (const Shape& shape : shapes)
          record(dwell::ProfileManager::Get(i % width.resources), shape, random);
      }
    };
    started.count_down();
    may_record.wait();
    record_half();
    half_done.count_down();
    may_go_on.wait();
    record_half();
    done.count_down();
    may_end.wait();
  };
  std::vector<std::jthread> threads;
  threads.reserve(width.threads);
  for (int i = 0; i < width.threads; ++i) threads.emplace_back(serve, i + 1);
  started.wait();

  const std::int64_t before_kib = MemoryKiB("Rss:");
  dwell::bench::StartOrExit({}, "/dev/null", in_file);
  may_record.count_down();
  half_done.wait();
  // A reader turns each writer to the second half of its statistics, as in any long run.
  dwell::TakeSnapshot();
  may_go_on.count_down();
  done.wait();
  std::this_thread::sleep_for(std::chrono::seconds(1));  // For the observer to meet every thread.
  const dwell::Snapshot snapshot = dwell::TakeSnapshot();
  const std::int64_t after_kib = MemoryKiB("Rss:");
  may_end.count_down();

  // An event that lacks one of its values is both counted and `unrecorded`.
  double counted = 0;
  for (const dwell::EventStats& stats : snapshot.events)
    counted += static_cast<double>(stats.count);
  const double events = 1.0 * width.threads * width.resources * width.types * width.events;
  const double whole = std::min(counted, events - static_cast<double>(snapshot.health.unrecorded));
  fmt::print("{:>7}{:>10}{:>6}{:>8}{:>8}{:>10}{:>9.2f}%{:>12.0f}{:>11.0f}{:>14.0f}\n",
             width.threads, width.resources, width.types, width.buckets, times,
             in_file ? "file" : "memory", 100 * whole / events,
             static_cast<double>(after_kib - before_kib) * 1024 / 1e6,
             static_cast<double>(after_kib) * 1024 / 1e6,
             static_cast<double>(snapshot.health.memory_bytes) / 1e6);
}

// Each has a process of its own, so that none finds memory that another left.
bool MeasureWidths() {
  fmt::print("{:>7}{:>10}{:>6}{:>8}{:>8}{:>10}{:>10}{:>12}{:>11}{:>14}\n", "threads", "resources",
             "types", "buckets", "times", "recorder", "measured", "dwell's MB", "in all MB",
             "under the cap");
  for (const Width& width : {Width{64, 4, 16, 8, 400}, Width{4000, 1, 1, 4, 400}}) {
    for (const auto& [wide, in_file] :
         {std::pair(false, false), {true, false}, {false, true}, {true, true}}) {
      std::fflush(stdout);
      const pid_t child = fork();
      if (child == 0) {
        MeasureWidth(width, wide ? Record : RecordUsual, wide ? "wide" : "usual", in_file);
        dwell::Stop();
        std::exit(EXIT_SUCCESS);
      }
      int status = 0;
      if (child < 0 || waitpid(child, &status, 0) != child || status != 0) return false;
    }
  }
  return true;
}

}  // namespace

int main() {
  if (!MeasureWidths()) {
    fmt::print(stderr, "dwell-bench-footprint: a wide host did not run to its end\n");
    return EXIT_FAILURE;
  }
  for (const bool in_file : {false, true}) {
    dwell::Stop();
    const double seconds =
        dwell::bench::Seconds([=] { dwell::bench::StartOrExit({}, "/dev/null", in_file); });
    fmt::print("Start, with the recorder in {}: {:.1f} ms\n", in_file ? "a file" : "memory",
               seconds * 1e3);
  }
  RecordMany();

  std::this_thread::sleep_for(std::chrono::seconds(4));  // The scanner parks after 3.
  const std::int64_t switches = BackgroundSwitches();
  std::this_thread::sleep_for(std::chrono::seconds(5));
  fmt::print("idle for 5 s: {} wake-ups\n", BackgroundSwitches() - switches);
  fmt::print("Stop: {:.1f} ms\n", dwell::bench::Seconds(dwell::Stop) * 1e3);
}
