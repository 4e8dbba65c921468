// Gives each HTTP connection a thread of its own, so that clients which connect and say nothing
// hold up no scrape. With httplib's pool, as many of them as it has threads would.

#ifndef DWELL_CLI_LIVE_METRICS_CONNECTION_THREADS_H_
#define DWELL_CLI_LIVE_METRICS_CONNECTION_THREADS_H_

#include <httplib.h>

#include <semaphore>
#include <system_error>
#include <thread>

namespace dwell::live {

class ConnectionThreads final : public httplib::TaskQueue {
 public:
  // Past this many, a new connection waits for one to time out. httplib's select(2) takes no
  // descriptor past 1023.
  static constexpr std::ptrdiff_t kMostAtOnce = 512;

  // Newer versions of httplib ask whether it was taken.
  using Taken = decltype(std::declval<TaskQueue>().enqueue({}));

  Taken enqueue(std::function<void()> serve) override {
    free_.acquire();
    const auto run = [this, serve] {
      serve();
      free_.release();
    };
    try {
      std::thread(run).detach();
    } catch (const std::system_error&) {
      run();
    }
    return static_cast<Taken>(true);
  }

  void shutdown() override {
    for (std::ptrdiff_t i = 0; i < kMostAtOnce; ++i) free_.acquire();
  }

 private:
  std::counting_semaphore<kMostAtOnce> free_{kMostAtOnce};
};

}  // namespace dwell::live

#endif  // DWELL_CLI_LIVE_METRICS_CONNECTION_THREADS_H_
