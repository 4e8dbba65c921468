// Flows and keys in the review commands, and their export to OpenTelemetry.

#include <dwell/dwell.h>
#include <httplib.h>

#include <csignal>
#include <deque>
#include <thread>

#include "tests/review/harness.h"
#include "tests/support/fake_host.h"
#include "tests/support/processes.h"

namespace dwell::review {
namespace {

using namespace std::chrono_literals;

const std::string kTrace = "4bf92f3577b34da6a3ce929d0e0e4736";

// A compaction of 44 ms holds up some publishes on their way to "route".
void LogPublishes(const std::string& path, int count, int earlier_runs = 0) {
  FakeHost host;
  for (int i = 0; i < earlier_runs; ++i) host.Identity();  // Each call is another run.
  Options options;
  options.environment = {&host, &host, /*threads=*/false};
  options.pmu.enabled = false;
  options.log.path = path;
  options.log.readable = false;
  ASSERT_TRUE(Start(options).ok());
  ProfileManager& profile = ProfileManager::Get(0);
  const auto stage = [&](const char* type, Flow& flow, std::chrono::nanoseconds cost) {
    Event event(profile, RegisterEvent(type), flow);
    if (flow.recording()) event.Key(RegisterKey("topic"), "orders");
    host.Spin(cost);
  };
  std::vector<Flow> flows(count);
  for (Flow& flow : flows) {
    flow = Flow(RegisterFlow("publish"));
    stage("read", flow, 1us);
  }
  flows[0].SetTraceParent("00-" + kTrace + "-00f067aa0ba902b7-01");
  Flow none;
  stage("compact", none, 44ms);
  for (Flow& flow : flows) {
    stage("route", flow, 1us);
    flow.End();
  }
  Stop();
}

std::vector<json> SpansIn(const std::string& requests) {
  std::vector<json> spans;
  for (const std::string& line : LinesOf(requests)) {
    const json request = json::parse(line);
    for (const json& resource : request.at("resourceSpans")) {
      for (const json& span : resource.at("scopeSpans").at(0).at("spans")) spans.push_back(span);
    }
  }
  return spans;
}

std::int64_t NsOf(const json& span, const char* key) {
  return std::stoll(span.at(key).get<std::string>());
}

using FlowReview = InFolder;

TEST_F(FlowReview, OneStallWithThousandsBehindItIsOneIncident) {
  LogPublishes("dwell.jsonl", 3000);
  EXPECT_THAT(ReportOf("dwell.jsonl")["incidents"], SizeIs(1));
  EXPECT_THAT(Out("dwell report dwell.jsonl"), AllOf(HasSubstr("publish"), HasSubstr("3,000")));
  EXPECT_THAT(Out("dwell report --by topic dwell.jsonl"), HasSubstr("orders"));
  EXPECT_EQ(Sh("dwell report --max-flow-p99 1s dwell.jsonl").code, 0);
  EXPECT_NE(Sh("dwell report --max-flow-p99 10ms dwell.jsonl").code, 0);
  EXPECT_THAT(Out("dwell diff dwell.jsonl dwell.jsonl"), HasSubstr("publish"));
  EXPECT_THAT(Out("dwell timeline dwell.jsonl -o -"), HasSubstr(R"("ph":"s")"));
}

TEST_F(FlowReview, ShowJoinsTheProcessesOfATrace) {
  LogPublishes("a.jsonl", 1);
  LogPublishes("b.jsonl", 1, 1);
  EXPECT_THAT(LinesOf(Out("dwell show --trace " + kTrace + " a.jsonl b.jsonl")),
              Contains(HasSubstr("queued for route behind compact #")).Times(Ge(2)));
}

TEST_F(FlowReview, AnExportedFlowIsInsideItsTraceAndItsPartsFillIt) {
  LogPublishes("dwell.jsonl", 1);
  std::vector<json> spans = SpansIn(Out("dwell export --otlp dwell.jsonl"));
  std::erase_if(spans, [](const json& span) { return span.at("traceId") != kTrace; });
  const auto root =
      std::ranges::find(spans, json("publish"), [](const json& span) { return span.at("name"); });
  ASSERT_NE(root, spans.end());
  EXPECT_EQ(root->at("parentSpanId"), "00f067aa0ba902b7");
  std::int64_t at = NsOf(*root, "startTimeUnixNano");
  for (const json& span : spans) {
    if (span.at("parentSpanId") != root->at("spanId")) continue;
    EXPECT_EQ(NsOf(span, "startTimeUnixNano"), at) << span;
    at = NsOf(span, "endTimeUnixNano");
  }
  EXPECT_EQ(at, NsOf(*root, "endTimeUnixNano"));
  EXPECT_EQ(at - NsOf(*root, "startTimeUnixNano"), 44'002'000);
}

// An OTLP receiver on loopback, which gives these answers first and then takes everything.
class Receiver {
 public:
  explicit Receiver(std::deque<std::pair<int, std::string>> answers = {})
      : answers_(std::move(answers)), port_(server_.bind_to_any_port("127.0.0.1")) {
    server_.Post("/v1/traces", [this](const httplib::Request& request, httplib::Response& reply) {
      const std::lock_guard lock(mutex_);
      if (answers_.empty()) answers_.emplace_back(200, "{}");
      reply.status = answers_[0].first;
      reply.set_content(answers_[0].second, "application/json");
      reply.set_header("Retry-After", "0");
      answers_.pop_front();
      sizes_.push_back(SpansIn(request.body).size());
    });
    thread_ = std::jthread([this] { server_.listen_after_bind(); });
    EXPECT_TRUE(Eventually([this] { return server_.is_running(); }));
  }
  ~Receiver() { server_.stop(); }

  std::string url() const { return "http://127.0.0.1:" + std::to_string(port_); }
  Finished Export() const { return Dwell({"export", "--otlp", "dwell.jsonl", "-o", url()}); }

  // The spans in each request.
  std::vector<std::size_t> sizes() {
    const std::lock_guard lock(mutex_);
    return sizes_;
  }

 private:
  std::mutex mutex_;
  std::deque<std::pair<int, std::string>> answers_;
  std::vector<std::size_t> sizes_;
  httplib::Server server_;
  int port_;
  std::jthread thread_;
};

TEST_F(FlowReview, ExportRetriesOnlyWhatTheSpecificationAllows) {
  LogPublishes("dwell.jsonl", 1);
  const std::size_t all = SpansIn(Out("dwell export --otlp dwell.jsonl")).size();

  Receiver busy({{503, ""}, {429, ""}});
  EXPECT_EQ(busy.Export().code, 0);
  EXPECT_THAT(busy.sizes(), ElementsAre(all, all, all));

  Receiver small({{413, ""}});
  EXPECT_EQ(small.Export().code, 0);
  EXPECT_THAT(small.sizes(), ElementsAre(all, all / 2, all - all / 2));

  Receiver broken({{500, ""}});
  EXPECT_EQ(broken.Export().code, 1);
  EXPECT_THAT(broken.sizes(), ElementsAre(all));

  Receiver choosy({{200, R"({"partialSuccess":{"rejectedSpans":"2","errorMessage":"old"}})"}});
  EXPECT_THAT(choosy.Export().err, AllOf(HasSubstr("rejected 2 of"), HasSubstr("old")));
  EXPECT_THAT(choosy.sizes(), ElementsAre(all));
}

TEST_F(FlowReview, ExportFollowsALogThroughARotation) {
  LogPublishes("dwell.jsonl", 1);
  LogPublishes("next.jsonl", 1, 1);
  Receiver receiver;
  Child follower({"dwell", "export", "--otlp", "--follow", "dwell.jsonl", "-o", receiver.url()});
  ASSERT_TRUE(Eventually([&] { return receiver.sizes().size() == 1; }));
  std::filesystem::rename("next.jsonl", "dwell.jsonl");
  ASSERT_TRUE(Eventually([&] { return receiver.sizes().size() == 2; }));
  EXPECT_EQ(receiver.sizes()[0], receiver.sizes()[1]);
  EXPECT_EQ(follower.End(SIGTERM).code, 0);
}

TEST_F(FlowReview, PercentilesAgreeWithTheSimulatorsLedger) {
  const json ledger = json::parse(Out(
      "dwell-sim \"$SRC/config/workloads/demo.toml\" --virtual-clock --json --log dwell.jsonl"));
  const json flow = ReportOf("dwell.jsonl").at("flows").at(0);
  for (const char* percentile : {"p50", "p90", "p99"}) {
    const double truth = ledger.at("latency_us").at(percentile);
    EXPECT_NEAR(flow.at("total_us").at(percentile).get<double>(), truth, truth / 100);
  }
}

}  // namespace
}  // namespace dwell::review
