// Turns the evidence on one event into whom to blame: in words, and in the fields of its record.

#ifndef DWELL_TELEMETRY_REPORT_CULPRITS_H_
#define DWELL_TELEMETRY_REPORT_CULPRITS_H_

#include <list>
#include <map>

#include "telemetry/diagnose/blame.h"
#include "telemetry/format/evidence_records.h"
#include "telemetry/gather/evidence.h"
#include "telemetry/gather/neighbours.h"
#include "telemetry/report/code_names.h"
#include "telemetry/report/report_context.h"
#include "telemetry/requests/summary.h"

namespace dwell::internal {

// Each Blame function also notes what it used, for Fields.
class Culprits {
 public:
  Culprits(const Evidence& evidence, const WatchedProcess& process, const ReportContext& context)
      : evidence_(evidence),
        process_(process),
        names_(context.state.names),
        rate_(context.state.rate),
        may_read_memory_(context.setup.allowed.Allows(DoubtfulCall::kProcessVmReadv)),
        shows_targets_(context.setup.options.log.show_requests) {}

  CodeNames& code() { return CodeIn(process_.target().Modules()); }

  // `caller` is within a wrapped call that the time was spent in, or 0.
  Blame BlameRunning(const std::map<Stack, std::uint64_t>& samples, std::uint64_t caller);
  Blame BlameWaiting(const SeenWait* seen, std::uint64_t caller);
  Blame BlameCompetitors(const Neighbours::Competition& competition);

  // Puts the request into the sentence.
  std::string WithRequest(const RequestBytes& request, const std::string& sentence);

  // It refers to this and to the evidence. `leading` is the code of the leading cause.
  format::Gathered Fields(const CodePath& leading);

 private:
  CodeNames& CodeIn(const std::shared_ptr<const ModuleMap>& modules);
  std::string_view Keep(std::string text) { return texts_.emplace_back(std::move(text)); }
  std::optional<format::Code> CodeOf(const CodePath& path);

  CodePath PathOf(const ThreadView& thread);
  std::string NameOf(const ThreadView& thread) const;
  static std::string Doing(const ThreadView& thread);
  void BlameLocks(const LockChain& chain, Blame& blame);
  format::OtherThread FieldsOf(const ThreadView& thread);
  std::optional<format::Stacks> Stacks();

  const Evidence& evidence_;
  const WatchedProcess& process_;
  const Names& names_;
  const TickRate rate_;
  const bool may_read_memory_;
  const bool shows_targets_;
  std::map<std::shared_ptr<const ModuleMap>, CodeNames> code_;
  std::list<std::string> texts_;
  const SeenWait* wait_ = nullptr;
  const LockChain* locks_ = nullptr;
  format::Gathered fields_;
};

}  // namespace dwell::internal

#endif  // DWELL_TELEMETRY_REPORT_CULPRITS_H_
