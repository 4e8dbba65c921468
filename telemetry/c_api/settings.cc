// The C API's options, start, flush and stop.

#include "telemetry/settings/settings.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/sink.h>

#include "dwell/dwell.h"
#include "telemetry/c_api/boundary.h"
#include "telemetry/format/text.h"

struct dwell_options {
  dwell::Options values;
  // Setters return nothing, so a failure waits here for dwell_start_with.
  const char* failure = nullptr;
};

namespace dwell::c_api {
namespace {

class CallbackSink final : public spdlog::sinks::sink {
 public:
  CallbackSink(dwell_line_callback callback, void* context)
      : callback_(callback), context_(context) {}

  void log(const spdlog::details::log_msg& message) override {
    const std::string line(message.payload.data(), message.payload.size());
    callback_(context_, line.c_str());
  }
  void flush() override {}
  void set_pattern(const std::string& /*pattern*/) override {}
  void set_formatter(std::unique_ptr<spdlog::formatter> /*formatter*/) override {}

 private:
  dwell_line_callback callback_;
  void* context_;
};

int Fail(dwell_error* error, std::string_view reason) noexcept {
  if (error != nullptr) {
    reason = format::CutAtCharacter(reason, sizeof error->message - 1);
    error->message[reason.copy(error->message, reason.size())] = '\0';
  }
  return -1;
}

// Runs `step`, which returns a status, and gives that its C form.
template <typename Step>
int Attempt(dwell_error* error, const Step& step) noexcept {
  if (error != nullptr) error->message[0] = '\0';
  absl::Status status;
  if (!Contained([&] { status = step(); })) return Fail(error, "out of memory or of threads");
  return status.ok() ? 0 : Fail(error, {status.message().data(), status.message().size()});
}

template <typename Step>
void SetOption(dwell_options* options, const Step& step) noexcept {
  if (options != nullptr && !Contained([&] { step(options->values); })) {
    options->failure = "out of memory while setting an option";
  }
}

constexpr std::string_view kNullOptions = "the options are NULL; make them with dwell_options_new";

}  // namespace

#pragma GCC visibility push(default)  // In a namespace, GCC forgets what the header said.
extern "C" {

int dwell_start(dwell_error* error) {
  return Attempt(error, [] { return Start(); });
}

int dwell_start_with(const dwell_options* options, dwell_error* error) {
  if (options == nullptr) return Fail(error, kNullOptions);
  if (options->failure != nullptr) return Fail(error, options->failure);
  return Attempt(error, [&] { return Start(options->values); });
}

void dwell_stop() { Stop(); }

int dwell_flush() { return Flush() ? 1 : 0; }

int dwell_flush_from_signal(const char* text, int64_t wait_ns) {
  return FlushFromSignal(TextOf(text), std::chrono::nanoseconds(wait_ns)) ? 1 : 0;
}

void dwell_dump(const char* reason) { Dump(TextOf(reason)); }

dwell_options* dwell_options_new() {
  dwell_options* options = nullptr;
  Contained([&] { options = std::make_unique<dwell_options>().release(); });
  return options;
}

void dwell_options_free(dwell_options* options) { delete options; }

int dwell_options_apply_toml(dwell_options* options, const char* text, dwell_error* error) {
  if (options == nullptr) return Fail(error, kNullOptions);
  if (text == nullptr) return Fail(error, "the settings text is NULL");
  return Attempt(error,
                 [&] { return internal::ApplySettingsText(text, "settings", options->values); });
}

int dwell_options_apply_file(dwell_options* options, const char* path, dwell_error* error) {
  if (options == nullptr) return Fail(error, kNullOptions);
  if (path == nullptr) return Fail(error, "the path of the settings file is NULL");
  return Attempt(error, [&] { return ApplySettingsFile(path, options->values); });
}

int dwell_options_apply_variables(dwell_options* options, dwell_error* error) {
  if (options == nullptr) return Fail(error, kNullOptions);
  return Attempt(error, [&] { return ApplyVariables(options->values); });
}

void dwell_options_set_mode(dwell_options* options, dwell_mode mode) {
  if (options == nullptr) return;
  if (const std::optional<Mode> known = ModeOf(mode)) {
    options->values.mode = *known;
  } else {
    options->failure = "the mode is not DWELL_MODE_OFF, DWELL_MODE_WATCH or DWELL_MODE_PROFILE";
  }
}

void dwell_options_set_threshold_ns(dwell_options* options, int64_t threshold_ns) {
  if (options != nullptr) options->values.threshold = std::chrono::nanoseconds(threshold_ns);
}

void dwell_options_set_log_path(dwell_options* options, const char* path) {
  SetOption(options, [&](Options& values) { values.log.path = TextOf(path); });
}

void dwell_options_set_recorder_path(dwell_options* options, const char* path) {
  SetOption(options, [&](Options& values) { values.recorder.path = TextOf(path); });
}

void dwell_options_set_socket(dwell_options* options, const char* path) {
  SetOption(options, [&](Options& values) { values.control.socket = TextOf(path); });
}

void dwell_options_set_logger(dwell_options* options, dwell_line_callback callback, void* context) {
  SetOption(options, [&](Options& values) {
    values.log.logger = callback == nullptr
                            ? nullptr
                            : std::make_shared<spdlog::logger>(
                                  "dwell", std::make_shared<CallbackSink>(callback, context));
  });
}

void dwell_options_set_on_slow(dwell_options* options, dwell_slow_callback callback,
                               void* context) {
  SetOption(options, [&](Options& values) {
    values.on_slow = nullptr;
    if (callback == nullptr) return;
    values.on_slow = [callback, context](const SlowRecord& from) {
      const dwell_slow_record record{
          from.event.c_str(), from.flow.c_str(),    from.id.c_str(),
          from.why.c_str(),   from.verdict.c_str(), from.worst_bucket.c_str(),
          from.json.c_str(),  from.resource,        from.total_us,
          from.cost_us,       from.threshold_us};
      callback(context, &record);
    };
  });
}

void dwell_options_set_sink(dwell_options* options, dwell_line_callback callback, void* context) {
  SetOption(options, [&](Options& values) {
    values.log.sink =
        callback == nullptr ? nullptr : std::make_shared<CallbackSink>(callback, context);
  });
}

}  // extern "C"
#pragma GCC visibility pop
}  // namespace dwell::c_api
