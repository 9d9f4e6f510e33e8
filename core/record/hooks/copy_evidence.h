// Gathers the evidence for the copies of one call.
#pragma once

#include "core/decode/request.h"
#include "core/probe/verify/verification.h"
#include "core/record/runtime.h"
#include "core/record/session.h"

namespace cuaudit::record {

// A call site's first copies get the fullest evidence. Once it has made many, and none held a pointer, they get only
// what verifies them.
enum class Familiarity : std::uint8_t { first, early, routine };

class CopyEvidence {
 public:
  // `in_burst`: the copy is one of a run of small ones, which are verified together.
  CopyEvidence(Session& session, decode::Request& request, bool in_burst, Familiarity familiarity)
      : session_(session), request_(request), in_burst_(in_burst), familiarity_(familiarity) {}

  void before_call(const Runtime* runtime);
  // A copy that the runtime passes to the driver. It supplies what the runtime's arguments could not: the address of a
  // symbol, the bytes of an array, or a context on a thread that had none.
  void driver_copies(const Copy& inner);
  void after_call();

  // Once the call has been recorded.
  void hand_over();

  [[nodiscard]] bool is_captured() const { return captured_; }

 private:
  [[nodiscard]] bool is_routine_upload(const Copy& copy, const state::CopyHazards& ends) const;
  std::span<Copy> copies();
  void start(Copy& copy);
  void skip(CopyId copy, Verdict why);
  [[nodiscard]] bool suits_table(const Copy& copy, const probe::CopyContext& context);
  [[nodiscard]] bool kernel_may_be_late(const Copy& copy, const state::StreamHazards& hazards) const;
  void start_graph(GraphLaunch& launch);

  Session& session_;
  decode::Request& request_;
  bool in_burst_;
  Familiarity familiarity_;
  std::vector<std::unique_ptr<probe::Verification>> verifications_;
  std::vector<probe::TableCopy> table_copies_;
  std::shared_ptr<probe::Scratch> scratch_;
  std::optional<state::StreamHazards> hazards_;
  std::optional<Copy> deferred_;  // as the program gave it
  int driver_copies_ = 0;
  std::size_t separate_copies_ = 0;
  bool live_ = false;  // work that is put on the stream really runs
  bool captured_ = false;
  bool is_routine_upload_ = false;
};

}  // namespace cuaudit::record
