#include "cli/live/metrics/server.h"

#include <fmt/core.h>
#include <httplib.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <future>
#include <map>
#include <mutex>
#include <numeric>
#include <set>
#include <system_error>

#include "absl/strings/numbers.h"
#include "cli/live/client/requests.h"
#include "cli/live/metrics/connection_threads.h"
#include "cli/live/metrics/merge.h"
#include "cli/live/metrics/open_metrics.h"
#include "telemetry/format/text.h"

namespace dwell::live {
namespace {

constexpr std::time_t kSecondsToSpeak = 2;

// For each target, the index of the one to ask among those that lead to the same file. That is the
// socket's own path if it was given, since a worker's link goes when the worker does and the
// samples should keep their label. Otherwise it is the first.
std::vector<std::size_t> ChooseAmongLinks(const std::vector<Target>& targets) {
  std::vector<std::size_t> asked(targets.size());
  std::iota(asked.begin(), asked.end(), 0);
  std::vector<std::size_t> order = asked;
  std::stable_partition(order.begin(), order.end(), [&targets](std::size_t i) {
    struct stat file {};
    return lstat(targets[i].endpoint.socket.c_str(), &file) == 0 && !S_ISLNK(file.st_mode);
  });
  std::map<std::pair<dev_t, ino_t>, std::size_t> chosen;
  for (const std::size_t i : order) {
    struct stat file {};
    if (stat(targets[i].endpoint.socket.c_str(), &file) == 0)
      asked[i] = chosen.try_emplace({file.st_dev, file.st_ino}, i).first->second;
  }
  return asked;
}

class Scraper {
 public:
  explicit Scraper(const ServerOptions& options)
      : options_(options), statuses_(options.targets.size()) {}

  // Asks all the daemons at once, so that any number of hung ones cost one timeout.
  //
  // Several targets may lead to one daemon: by links to its socket, or by sockets that answer with
  // the same run. Only one of them gets its samples, and the others only say whether it is up.
  std::string Scrape(std::chrono::nanoseconds longest, bool as_open_metrics) {
    const std::vector<Target>& targets = options_.targets;
    const std::vector<std::size_t> asked = ChooseAmongLinks(targets);
    std::vector<std::shared_future<absl::StatusOr<Metrics>>> replies(targets.size());
    for (std::size_t i = 0; i < targets.size(); ++i) {
      if (asked[i] != i) continue;
      Target target = targets[i];
      target.endpoint.timeout = std::min(target.endpoint.timeout, longest);
      replies[i] = std::async(std::launch::async, [this, target] {
        return FetchMetrics(target.endpoint, target.label, options_.with_keys);
      });
    }
    std::vector<Scraped> scraped;
    std::set<std::string> runs;
    std::map<std::string, std::string, std::less<>> exemplars;
    for (std::size_t i = 0; i < targets.size(); ++i) {
      const absl::StatusOr<Metrics>& metrics = replies[asked[i]].get();
      Note(i, metrics.status());
      scraped.push_back({.label = targets[i].label});
      if (!metrics.ok()) continue;
      const bool counts =
          asked[i] == i && (metrics->run.empty() || runs.insert(metrics->run).second);
      scraped.back().text = counts ? metrics->text : "";
      exemplars.insert(metrics->exemplars.begin(), metrics->exemplars.end());
    }
    return as_open_metrics ? ToOpenMetrics(MergeMetrics(scraped), exemplars)
                           : MergeMetrics(scraped);
  }

 private:
  void Note(std::size_t index, const absl::Status& status) {
    const std::lock_guard lock(mutex_);
    if (std::exchange(statuses_[index], status.code()) == status.code()) return;
    const std::string& label = options_.targets[index].label;
    options_.on_change(status.ok() ? label + " is up"
                                   : label + " is down: " + std::string(status.message()));
  }

  const ServerOptions& options_;
  std::mutex mutex_;
  std::vector<absl::StatusCode> statuses_;
};

// Half of what Prometheus says it will wait: past all of it, the healthy daemons' samples are lost.
std::chrono::nanoseconds ScrapeAllowance(const httplib::Request& request) {
  double seconds = 0;
  if (absl::SimpleAtod(request.get_header_value("X-Prometheus-Scrape-Timeout-Seconds"), &seconds) &&
      seconds >= 0.01 && seconds < 3600) {
    return std::chrono::nanoseconds(static_cast<std::int64_t>(seconds * 1e9 / 2));
  }
  return std::chrono::nanoseconds::max();
}

}  // namespace

absl::Status ServeMetrics(const ServerOptions& options) {
  Scraper scraper(options);
  httplib::Server server;
  // httplib's default, SO_REUSEPORT, would let a second server take half of the scrapes.
  int listener = -1;
  server.set_socket_options([&listener](int fd) {
    listener = fd;
    const int yes = 1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  server.set_payload_max_length(0);
  server.new_task_queue = [] { return new ConnectionThreads; };
  server.set_keep_alive_timeout(kSecondsToSpeak);
  server.set_read_timeout(kSecondsToSpeak);
  server.set_keep_alive_max_count(1);
  server.Get("/metrics", [&scraper](const httplib::Request& request, httplib::Response& response) {
    const bool as_open_metrics = request.get_header_value("Accept").find(
                                     "application/openmetrics-text") != std::string::npos;
    response.set_content(scraper.Scrape(ScrapeAllowance(request), as_open_metrics),
                         as_open_metrics
                             ? "application/openmetrics-text; version=1.0.0; charset=utf-8"
                             : "text/plain; version=0.0.4; charset=utf-8");
  });
  server.Get("/", [](const httplib::Request&, httplib::Response& response) {
    response.set_content("dwell serves its metrics at /metrics\n", "text/plain");
  });

  errno = 0;
  int port = options.port;
  if (port == 0) {
    port = server.bind_to_any_port(options.host);
  } else if (!server.bind_to_port(options.host, port)) {
    port = -1;
  }
  if (port < 0) {
    const int error = errno;
    const bool from_bind = error == EADDRINUSE || error == EADDRNOTAVAIL || error == EACCES;
    return absl::UnavailableError(fmt::format(
        "cannot listen on {} port {}: {}; choose another with --listen",
        format::Printable(options.host), options.port,
        from_bind ? std::generic_category().message(error) : "no such address on this host"));
  }
  // httplib's queue holds five, and a connection that finds it full is tried again after a second.
  listen(listener, SOMAXCONN);
  options.on_listening(port);
  server.listen_after_bind();
  return absl::UnavailableError("cannot accept connections: " +
                                std::generic_category().message(errno));
}

}  // namespace dwell::live
