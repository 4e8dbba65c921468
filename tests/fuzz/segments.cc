// The observer of `dwell run` may be root, and any process of the service can write its segment.
// A recorder's file may have been damaged in any way. Random bytes would be refused at once, so an
// input is a list of changes to a real segment.

#include <spdlog/logger.h>
#include <spdlog/sinks/ostream_sink.h>

#include <cstring>
#include <sstream>

#include "dwell/dwell.h"
#include "telemetry/control/commands.h"
#include "telemetry/observe/observer.h"
#include "telemetry/recovery/recovery.h"
#include "telemetry/run/embedding.h"
#include "tests/fuzz/targets.h"
#include "tests/support/fake_host.h"
#include "tests/support/logs.h"

namespace dwell::fuzz {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kWordBytes = 8;

Options OnFakeHost(test::FakeHost& host) {
  Options options;
  options.log.path = "";
  options.log.readable = false;
  options.pmu.enabled = false;
  options.limits.memory_bytes = 16 << 20;
  options.environment = {&host, &host, /*threads=*/false};
  return options;
}

// A segment with something of everything in it, none of which an observer has taken yet.
struct Sample {
  Sample() {
    Stop();
    test::FakeHost host;
    Options options = OnFakeHost(host);
    options.mode = Mode::kProfile;
    options.recorder.bytes = 64 << 10;
    Require(Start(options).ok(), "dwell starts", "");
    ProfileManager& profile = ProfileManager::Get(0);
    const Tick ready_at = Now();
    for (int i = 0; i < 9; ++i) {
      Event event(profile, RegisterEvent("request"), ready_at);
      event.Tag("queue", "orders");
      event.Count(RegisterCounter("messages"), 3);
      event.EndSpan(RegisterSpan("round_trip"), ready_at);
      const Cost cost(RegisterBucket("send"));
      const Event nested(profile, RegisterEvent("flush"));
      host.Block(i == 0 ? 30ms : 1us);
    }
    for (int i = 0; i < 300; ++i) {
      Flow flow(RegisterFlow("publish"));
      Event(profile, RegisterEvent("route"), flow).End();
      flow.End();
    }
    Mark("leader changed");
    {
      const Event stuck(profile, RegisterEvent("request"));
      const Cost cost(RegisterBucket("send"));
      host.Block(1s);
      Mark("still here");
      const internal::Segment segment = internal::Embedding::Get().state()->segment;
      bytes.assign(segment.base(), segment.header().used.load());
      run_number = segment.header().run_number.load();
      now_ns = host.now_ns;
    }
    Stop();
    for (std::size_t at = 0; at + kWordBytes <= bytes.size(); at += kWordBytes) {
      // Of a table whose rows are all alike, the first stand for the rest.
      const std::string word = bytes.substr(at, kWordBytes);
      if (word != std::string(kWordBytes, '\0') && ++seen[word] <= 32) words_in_use.push_back(at);
    }
  }

  std::string bytes;
  std::uint64_t run_number = 0;
  std::int64_t now_ns = 0;
  std::map<std::string, int> seen;
  std::vector<std::size_t> words_in_use;
};

const Sample& TheSample() {
  static const Sample kSample;
  return kSample;
}

// Segments lie on the heap, so that ASan sees a read past either end.
struct alignas(64) Line {
  char bytes[64];
};

// Each change is 11 bytes: which word in use, how far from it and how wide, and the new bytes.
void Damage(const Sample& sample, std::string_view changes, char* segment) {
  for (; changes.size() >= 3 + kWordBytes; changes.remove_prefix(3 + kWordBytes)) {
    const auto byte = [&](std::size_t i) {
      return std::size_t{static_cast<std::uint8_t>(changes[i])};
    };
    const std::size_t word =
        sample.words_in_use[(byte(0) * 256 + byte(1)) % sample.words_in_use.size()];
    const std::size_t width = std::size_t{1} << byte(2) % 4;
    const std::size_t at = word + byte(2) / 4 % 24 / width * width;
    if (at + width <= sample.bytes.size()) std::memcpy(segment + at, &changes[3], width);
  }
}

}  // namespace

void Segments(const std::string& bytes) {
  const Sample& sample = TheSample();
  Stop();
  test::FakeHost host;
  host.now_ns = sample.now_ns;
  std::ostringstream log;
  std::ostringstream readable;
  Options options = OnFakeHost(host);
  options.log.sink = std::make_shared<spdlog::sinks::ostream_sink_st>(log);
  options.log.sink->set_pattern("%v");
  options.log.readable = true;
  static const test::TempFolder kDumps;
  options.recorder.dump_folder = kDumps.path();
  options.log.logger = std::make_shared<spdlog::logger>(
      "host", std::make_shared<spdlog::sinks::ostream_sink_st>(readable));
  const std::shared_ptr<const internal::RunSetup> setup =
      *internal::RunSetup::Make(options, internal::RunSetup::Place::kOutside);

  std::vector<Line> memory(sample.bytes.size() / sizeof(Line) + 1);
  const internal::Segment segment(memory.data(), memory.size() * sizeof(Line));
  segment.Format();
  const auto state = std::make_shared<internal::RunState>(
      segment, sample.run_number, setup->clock.rate, options.limits.memory_bytes);
  state->processes.Add(0, setup->identity, std::make_unique<internal::Target>(host, state->budget));
  state->settings.Begin(internal::ModesAndThresholds::From(options), {});
  const auto observer = std::make_shared<internal::Observer>(setup, state);
  Require(observer->OpenLog().ok() && observer->Start().ok(), "the observer starts", "");

  sample.bytes.copy(segment.base(), sample.bytes.size());
  Damage(sample, bytes, segment.base());
  internal::Commands commands(*setup, *state, {[](std::string_view /*change*/) {}});
  for (const char* request :
       {R"({"v":1,"command":"stats","bins":true})", R"({"v":1,"command":"metrics"})"}) {
    observer->Poll();
    const std::string reply = commands.Answer(request);
    Require(test::Json::accept(reply), "a reply is JSON", reply);
    host.Pass(1s);
  }
  observer->Stop(std::chrono::steady_clock::time_point::max());
  internal::StopClock();

  std::istringstream lines(log.str());
  for (std::string line; std::getline(lines, line);)
    Require(test::Json::accept(line), "each line of the log is JSON", line);
  RequirePrintable(readable.str());
  for (const char* kind : {"slow", "event", "stuck", "summary"}) {
    Require(!bytes.empty() || !test::RecordsIn(log.str(), kind).empty(),
            "the sample reaches every kind of record", kind);
  }
}

// An input of an odd size also cuts the file.
void RecorderFiles(const std::string& bytes) {
  const Sample& sample = TheSample();
  std::vector<Line> memory(sample.bytes.size() / sizeof(Line) + 1);
  sample.bytes.copy(memory[0].bytes, sample.bytes.size());
  Damage(sample, bytes, memory[0].bytes);
  const std::size_t cut =
      bytes.size() % 2 == 1 ? static_cast<std::uint8_t>(bytes.back()) * 1999U : 0;
  const absl::StatusOr<internal::LastMoments> moments =
      internal::Recover({memory[0].bytes, sample.bytes.size() - cut}, {});
  Require(moments.ok() || !bytes.empty(), "the sample can be recovered", "");
  if (!moments.ok()) return RequirePrintable(std::string(moments.status().message()));
  Require(test::Json::accept(moments->header), "the header is JSON", moments->header);
  for (const std::string& line : moments->lines)
    Require(test::Json::accept(line), "each line is JSON", line);
  Dumps(moments->dump);
}

}  // namespace dwell::fuzz
