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
    std::unique_lock guard(ids_lock_);
    const auto [entry, is_new] = ids_.try_emplace(name, static_cast<CUpti_CallbackId>(ids_.size() + 1));
    const CUpti_CallbackId id = entry->second;
    ASSERT_TRUE(!is_new || cupti::adopt(domain, id, name)) << name;
    guard.unlock();
    record::Recorder& recorder = own_recorder != nullptr ? *own_recorder : recorder_;
    CUpti_CallbackData data{.callbackSite = CUPTI_API_ENTER,
                            .functionParams = &parameters,
                            .functionReturnValue = &status,
                            .symbolName = "_Z5scalePf"};
    cupti::dispatch(recorder, domain, id, data, CUAUDIT_RETURN_SLOT());
    body();
    data.callbackSite = CUPTI_API_EXIT;
    cupti::dispatch(recorder, domain, id, data, CUAUDIT_RETURN_SLOT());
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
  static inline thread_local record::Recorder* own_recorder = nullptr;  // of any thread but the test's
  std::mutex ids_lock_;
  std::map<std::string_view, CUpti_CallbackId> ids_;
};

}  // namespace cuaudit::test
