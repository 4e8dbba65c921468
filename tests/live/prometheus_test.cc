// The metrics, the rules and the dashboard, judged by Prometheus's own programs.

#include <fmt/core.h>

#include <fstream>

#include "absl/strings/str_replace.h"
#include "tests/live/harness.h"

namespace dwell::live {
namespace {

using namespace ::testing;

class RealPrometheus : public InFolder {
 protected:
  void SetUp() override {
    InFolder::SetUp();
    if (!IsInstalled("prometheus") || !IsInstalled("promtool")) {
      GTEST_SKIP() << "prometheus and promtool are not installed";
    }
  }

  static void ExpectPromtoolAccepts(const std::string& metrics) {
    EXPECT_THAT(metrics, HasSubstr("dwell_event_cost_seconds_bucket{"));
    std::ofstream("metrics.txt") << metrics;
    const Finished check = Child({"sh", "-c", "promtool check metrics <metrics.txt"}).Wait();
    EXPECT_EQ(check.code, 0) << check.out << check.err;
  }
};

// Prometheus doesn't report the port that it was given for 0, so this borrows one from serve.
class PrometheusServer {
 public:
  explicit PrometheusServer(int target_port) : port_(Exporter({}).port()) {
    std::ofstream("prometheus.yml") << fmt::format(
        "scrape_configs:\n- job_name: dwell\n  scrape_interval: 1s\n"
        "  static_configs:\n  - targets: ['127.0.0.1:{}']\n",
        target_port);
    child_.emplace(Words{"prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data",
                         "--enable-feature=exemplar-storage",
                         fmt::format("--web.listen-address=127.0.0.1:{}", port_)});
  }

  // Empty on any failure.
  std::vector<double> Query(const std::string& expression) const {
    std::string path = "/api/v1/query?query=";
    for (const char c : expression) path += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    const std::string body = HttpGet(port_, path + time_);
    std::vector<double> values;
    if (body.empty()) return values;
    const nlohmann::json reply = nlohmann::json::parse(body);
    for (const nlohmann::json& sample : reply.at("data").at("result")) {
      values.push_back(std::stod(sample.at("value").at(1).get<std::string>()));
    }
    return values;
  }

  std::string ExemplarsOf(const std::string& metric) const {
    return HttpGet(port_, "/api/v1/query_exemplars?query=" + metric);
  }

  // Later queries are as of the last good scrape, so that they outlast the daemons.
  bool HoldTime() {
    const std::vector<double> times = Query("max(timestamp(dwell_up)) and min(dwell_up) == 1");
    if (!times.empty()) time_ = fmt::format("&time={:.3f}", times[0]);
    return !times.empty();
  }

  std::string log() const { return child_ ? child_->err() : ""; }

 private:
  int port_;
  std::string time_;
  std::optional<Child> child_;
};

// Which of the documented bounds, 1, 2.5 and 5 in each decade, is the first that holds the value.
int HistogramBucketOf(double us) {
  int index = 0;
  for (int decade = 1; decade <= 10'000'000; decade *= 10) {
    for (const double step : {1.0, 2.5, 5.0}) index += us > decade * step ? 1 : 0;
  }
  return index;
}

void ExpectQuantilesAgree(const PrometheusServer& prometheus, const nlohmann::json& series) {
  const std::string event = series.at("event");
  for (const std::string figure : {"cost", "delay"}) {
    const nlohmann::json& reported = series.at(figure + "_us");
    const std::string metric = "dwell_event_" + figure + "_seconds";
    EXPECT_THAT(prometheus.Query(fmt::format("sum({}_count{{event='{}'}})", metric, event)),
                ElementsAre(reported.at("count").get<double>()));
    for (const int percent : {50, 90, 99}) {
      const std::string query =
          fmt::format("histogram_quantile(0.{}, sum by (le) ({}_bucket{{event='{}'}}))", percent,
                      metric, event);
      const std::vector<double> seconds = prometheus.Query(query);
      ASSERT_THAT(seconds, SizeIs(1)) << query;
      // The two may differ in bucket only for a value within dwell's 1% of a bound.
      const double us = reported.at(fmt::format("p{}", percent));
      EXPECT_GE(HistogramBucketOf(seconds[0] * 1e6 * 1.0001), HistogramBucketOf(us * 0.98))
          << query;
      EXPECT_LE(HistogramBucketOf(seconds[0] * 1e6 * 0.9999), HistogramBucketOf(us * 1.02))
          << query;
    }
  }
}

void ExpectEveryPanelHasData(const PrometheusServer& prometheus) {
  const nlohmann::json dashboard =
      nlohmann::json::parse(ReadText(DWELL_SOURCE_DIR "/config/grafana/dwell.json"));
  ASSERT_THAT(dashboard.at("panels"), Not(IsEmpty()));
  for (const nlohmann::json& panel : dashboard.at("panels")) {
    for (const nlohmann::json& target : panel.at("targets")) {
      const std::string query = absl::StrReplaceAll(
          target.at("expr").get<std::string>(),
          {{"$__rate_interval", "5m"}, {"$instance", ".*"}, {"$daemon", ".*"}, {"$event", ".*"}});
      ASSERT_TRUE(Eventually([&] { return !prometheus.Query(query).empty(); })) << query;
    }
  }
}

TEST_F(RealPrometheus, AStoredExemplarLeadsToItsRecord) {
  Daemon daemon;
  const Exporter exporter({"--socket", "dwell.sock"});
  const PrometheusServer prometheus(exporter.port());
  ASSERT_EQ(Dwell({"set", "--socket", "dwell.sock", "--threshold", "1us"}).code, 0);
  for (const std::string metric :
       {"dwell_event_cost_seconds_bucket", "dwell_flow_seconds_bucket"}) {
    std::string reply;
    ASSERT_TRUE(Eventually([&] {
      reply = prometheus.ExemplarsOf(metric);
      return reply.find("exemplars") != std::string::npos;
    })) << prometheus.log();
    const std::string id = nlohmann::json::parse(reply)["data"][0]["exemplars"][0]["labels"]["id"];
    EXPECT_EQ(Dwell({"show", "dwell.jsonl", "--id", id}).code, 0) << id;
  }
}

TEST_F(RealPrometheus, PromtoolAcceptsTheMetrics) {
  const Daemon first("a");
  const Daemon second("b");
  ExpectPromtoolAccepts(Dwell({"stats", "--prometheus", "--socket", "a.sock"}).out);
  const Exporter exporter({"--timeout=45s", "--socket", "a.sock", "\"\\\n\xff}=b.sock", "gone"});
  ExpectPromtoolAccepts(exporter.Metrics());
}

TEST_F(RealPrometheus, PromtoolTestsTheRules) {
  const std::string shipped = DWELL_SOURCE_DIR "/config/prometheus/";
  for (const Words& command : {Words{"promtool", "check", "config", shipped + "prometheus.yml"},
                               Words{"promtool", "test", "rules", shipped + "alerts_test.yml"}}) {
    const Finished finished = Child(command).Wait();
    EXPECT_EQ(finished.code, 0) << finished.out << finished.err;
  }
}

TEST_F(RealPrometheus, AgreesWithTheReportOverTwoDaemons) {
  // So unlike that neither daemon's quantiles would pass for those of both.
  Daemon quick("quick", "rate = 1000");
  Daemon heavy("heavy", "rate = 300\nwork = '600us'");
  const Exporter exporter({"--socket", "quick.sock", "heavy.sock"});
  PrometheusServer prometheus(exporter.port());
  ASSERT_TRUE(Eventually([&] { return heavy.Events() > 2000; }));

  // With the daemons off, the scrapes and the logs describe the same events.
  for (const char* socket : {"quick.sock", "heavy.sock"}) {
    ASSERT_EQ(Dwell({"mode", "off", "--socket", socket}).code, 0);
  }
  ASSERT_TRUE(Eventually([&] {
    return quick.StatsJson()["in_flight"].empty() && heavy.StatsJson()["in_flight"].empty() &&
           Value(prometheus.Query("sum(dwell_event_cost_seconds_count)"),
                 ElementsAre(quick.Events() + heavy.Events()));
  })) << prometheus.log();
  ExpectEveryPanelHasData(prometheus);

  ASSERT_TRUE(Eventually([&] { return prometheus.HoldTime(); }));
  quick.Finish();
  heavy.Finish();
  const nlohmann::json report =
      nlohmann::json::parse(Dwell({"report", "--json", "quick.jsonl", "heavy.jsonl"}).out);
  ASSERT_EQ(report.at("series").size(), 4U);
  for (const nlohmann::json& series : report.at("series")) ExpectQuantilesAgree(prometheus, series);
}

}  // namespace
}  // namespace dwell::live
