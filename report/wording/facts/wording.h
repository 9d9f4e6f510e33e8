// Puts each kind of finding into words. The user's text is left unescaped.
#pragma once

#include <string>
#include <vector>

#include "core/model/libraries.h"
#include "report/report.h"

namespace cuaudit::report {

struct Wording {
  std::string message;
  std::vector<Remark> details;
  std::string help;
  std::string message_v1;  // see Diagnostic; set it whenever a released headline is reworded
  std::vector<BufferMap> maps;
  bool suggests_deep = false;
  bool names_one_launch = false;
};

// The finding that is being worded.
struct Subject {
  const ProcessRecord& record;
  const Finding& finding;
  std::string kernel;

  [[nodiscard]] std::optional<Place> place(SiteId site) const;
  [[nodiscard]] Remark remark(std::string text, SiteId site) const { return {std::move(text), place(site)}; }

  // These are empty, or Status::success, unless the finding is about a failed call.
  [[nodiscard]] std::string api() const {
    return std::string(finding.failure ? written_name(finding.failure->api) : "");
  }
  [[nodiscard]] Status status() const { return finding.failure ? finding.failure->status : Status::success; }
  [[nodiscard]] std::string reason() const { return finding.failure ? finding.failure->reason : ""; }

  // Adds what the call returned, if it failed.
  [[nodiscard]] Wording with_status(Wording wording) const;
};

// calls.cpp
Wording word(const Subject& subject, const facts::CallFailed& facts);
Wording word(const Subject& subject, const facts::CudaUnavailable& facts);
Wording word(const Subject& subject, const facts::DriverNotStarted& facts);
Wording word(const Subject& subject, const facts::AllocationFailed& facts);
Wording word(const Subject& subject, const facts::TransferFailed& facts);
Wording word(const Subject& subject, const facts::InvalidFree& facts);
Wording word(const Subject& subject, const facts::Worded& facts);

// pointers.cpp
Wording word(const Subject& subject, const facts::WrongPointer& facts);
Wording word(const Subject& subject, const facts::WrongDirection& facts);
Wording word(const Subject& subject, const facts::Overrun& facts);
Wording word(const Subject& subject, const facts::PitchMismatch& facts);
Wording word(const Subject& subject, const facts::ShortCopy& facts);
Wording word(const Subject& subject, const facts::ShortFill& facts);
Wording word(const Subject& subject, const facts::EmptyDownload& facts);
Wording word(const Subject& subject, const facts::MemsetValue& facts);
Wording word(const Subject& subject, const facts::FreedEndpoint& facts);
Wording word(const Subject& subject, const facts::FreedArgument& facts);
Wording word(const Subject& subject, const facts::FreedInGraph& facts);
Wording word(const Subject& subject, const facts::Leak& facts);

// launches.cpp
Wording word(const Subject& subject, const facts::LaunchRefused& facts);
Wording word(const Subject& subject, const facts::HostPointer& facts);
Wording word(const Subject& subject, const facts::WrongDevice& facts);
Wording word(const Subject& subject, const facts::ShallowCopy& facts);
Wording word(const Subject& subject, const facts::NoopKernel& facts);
Wording word(const Subject& subject, const facts::IntegerAsFloat& facts);
Wording word(const Subject& subject, const facts::FloatAsDouble& facts);

// kernel_output.cpp
Wording word(const Subject& subject, const facts::KernelOverrun& facts);
Wording word(const Subject& subject, const facts::GuardInOutput& facts);
Wording word(const Subject& subject, const facts::UninitializedInput& facts);
Wording word(const Subject& subject, const facts::PartialWrite& facts);
Wording word(const Subject& subject, const facts::NotANumber& facts);
Wording word(const Subject& subject, const facts::EarlyRead& facts);
Wording word(const Subject& subject, const facts::NansInDownload& facts);
Wording word(const Subject& subject, const facts::ZerosInDownload& facts);
Wording word(const Subject& subject, const facts::UnwrittenInput& facts);

// kernel_fault.cpp
Wording word(const Subject& subject, const facts::KernelFault& facts);

// contents.cpp
Wording word(const Subject& subject, const facts::CopyHadNoEffect& facts);
Wording word(const Subject& subject, const facts::CopyCorrupted& facts);
Wording word(const Subject& subject, const facts::RedundantCopy& facts);
Wording word(const Subject& subject, const facts::StaleResult& facts);
Wording word(const Subject& subject, const facts::LostResult& facts);
Wording word(const Subject& subject, const facts::UnwrittenDownload& facts);
Wording word(const Subject& subject, const facts::UnwrittenArgument& facts);

// order.cpp
Wording word(const Subject& subject, const facts::SourceChanged& facts);
Wording word(const Subject& subject, const facts::SourceReleased& facts);
Wording word(const Subject& subject, const facts::UnsyncedCopy& facts);
Wording word(const Subject& subject, const facts::UnawaitedOutput& facts);
Wording word(const Subject& subject, const facts::PageableAsync& facts);
Wording word(const Subject& subject, const facts::StreamRace& facts);
Wording word(const Subject& subject, const facts::CopyOverlapsKernel& facts);
Wording word(const Subject& subject, const facts::UnfinishedUpload& facts);

// graphs.cpp
Wording word(const Subject& subject, const facts::FreedHostBlock& facts);
Wording word(const Subject& subject, const facts::UncapturedLaunch& facts);
Wording word(const Subject& subject, const facts::StaleGraph& facts);

}  // namespace cuaudit::report
