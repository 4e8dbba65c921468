// What a running daemon reads: its settings, and requests on its control socket.

#include "scheduler_sim/workload/reader.h"
#include "tests/fuzz/targets.h"
#include "tests/support/fake_host.h"
#include "tests/support/logs.h"
#include "tests/support/peer.h"

namespace dwell::fuzz {
namespace {

const test::TempFolder& Scratch() {
  static const test::TempFolder kFolder;
  return kFolder;
}

}  // namespace

void Settings(const std::string& text) {
  Options options;
  RequirePrintable(
      std::string(ApplySettingsFile(Scratch().Write("dwell.toml", text), options).message()));
  RequirePrintable(std::string(sim::ReadWorkloadText(text, "workload.toml").status().message()));
}

void Requests(const std::string& text) {
  static test::FakeHost host;
  static const std::string kSocket = Scratch() / "dwell.sock";
  Options options;
  options.log.path = "/dev/null";
  options.log.readable = false;
  options.control.socket = kSocket;
  options.pmu.enabled = false;
  options.environment = {&host, &host, /*threads=*/false};
  // One run serves every input, unless another target has stopped it.
  const absl::Status started = Start(options);
  Require(started.ok() || absl::IsFailedPrecondition(started), "dwell starts", "");
  {
    const Event event(ProfileManager::Get(0), RegisterEvent("request"));
    host.Spin(std::chrono::milliseconds(25));
  }
  const test::Peer client(kSocket);
  client.Send(text + '\n');
  const std::string reply = client.Receive();
  Require(test::Json::accept(reply), "every request gets a reply in JSON", reply);
}

}  // namespace dwell::fuzz
