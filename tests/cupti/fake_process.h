// An audited process whose calls are CUPTI's callbacks, over the fake driver.
#pragma once

#include <gmock/gmock.h>

#include "core/journal/reader.h"
#include "cupti/callbacks.h"
#include "tests/support/fake_driver.h"
#include "tests/support/temporary_folder.h"

namespace cuaudit::test {

class FakeProcess : public testing::Test {
 protected:
  explicit FakeProcess(const Options& options = {}) : session_(options, folder_.path(), false) {
    session_.note_driver_calls_seen(true);
  }

  // The callbacks of one call, around what the call does. `name` is CUPTI's.
  template <class Parameters>
  [[gnu::noinline]] void call(
      std::string_view name, Parameters&& parameters, Status status = Status::success,
      const std::function<void()>& body = [] {}) {
    const auto domain = name.starts_with("cuda") ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API;
    const CUpti_CallbackId id = ids_.try_emplace(name, static_cast<CUpti_CallbackId>(ids_.size() + 1)).first->second;
    ASSERT_TRUE(cupti::adopt(domain, id, name)) << name;
    CUpti_CallbackData data{.callbackSite = CUPTI_API_ENTER,
                            .functionParams = &parameters,
                            .functionReturnValue = &status,
                            .symbolName = "_Z5scalePf"};
    cupti::dispatch(recorder_, domain, id, data, CUAUDIT_RETURN_SLOT());
    body();
    data.callbackSite = CUPTI_API_EXIT;
    cupti::dispatch(recorder_, domain, id, data, CUAUDIT_RETURN_SLOT());
  }

  [[nodiscard]] ProcessRecord journal() const { return journal::read_journal(session_.writer.path()); }

  [[nodiscard]] std::vector<Finding> alarms() const {
    std::vector<Finding> findings = journal().findings;
    std::erase_if(findings, [](const Finding& each) { return each.count == 0 || each.level == Level::note; });
    return findings;
  }

  FakeDriver driver_;
  TemporaryFolder folder_;
  record::Session session_;
  record::Recorder recorder_{session_};
  std::map<std::string_view, CUpti_CallbackId> ids_;
};

}  // namespace cuaudit::test
