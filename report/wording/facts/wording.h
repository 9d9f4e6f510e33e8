// Puts each kind of finding into words. The user's text is left unescaped.
#pragma once

#include <string>
#include <vector>

#include "core/model/libraries.h"
#include "report/places.h"

namespace cuaudit::report {

struct Wording {
  std::string message;
  std::vector<Remark> details;
  std::string help;
  std::vector<BufferMap> maps;
  bool is_hint = false;
  bool names_one_launch = false;
};

// The finding that is being worded.
struct Subject {
  const ProcessRecord& record;
  const Finding& finding;
  std::string kernel;
  bool has_labels = true;  // version 1 of the fingerprint hashes the wording without them

  [[nodiscard]] SiteLabel label(SiteId site) const { return has_labels ? site_of(record, site).label : SiteLabel{}; }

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

Wording word(const Subject& subject, const facts::CallFailed& facts);
Wording word(const Subject& subject, const facts::Worded& facts);
#define KIND(Facts) Wording word(const Subject& subject, const facts::Facts& facts);
#include "core/model/rules.def"

}  // namespace cuaudit::report
