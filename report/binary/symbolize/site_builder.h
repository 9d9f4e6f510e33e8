// Makes a Site from the frames of a call, by passing over all that is not the user's.
#pragma once

#include "core/model/site.h"
#include "report/binary/symbolize/code_owner.h"
#include "report/binary/symbolize/source_files.h"
#include "report/binary/x86/binary.h"

namespace cuaudit::report {

// The functions at a return address, inlined ones first. Never empty.
std::vector<Frame> frames_at(Binary& binary, Offset return_address);

class SiteBuilder {
 public:
  // Frames come innermost first. `module_owner` overrides what the function's name suggests, unless it is the user.
  void add(Frame frame, const std::string& build_id, CodeOwner module_owner = CodeOwner::user);

  // True once further frames would change nothing.
  [[nodiscard]] bool is_complete() const;

  // With no frame of the user's, the location is the first one outside CUDA.
  Site finish(SourceFiles& sources);

 private:
  [[nodiscard]] bool is_host_side_of_kernel(const Frame& frame) const;

  Site site_;
  enum class Found : std::uint8_t { nothing, cuda, system, user } found_ = Found::nothing;
  bool after_stub_ = false;
  bool saw_main_ = false;
  bool in_layer_ = true;  // no frame of the user's own has come yet
  std::size_t layer_frames_ = 0;
};

}  // namespace cuaudit::report
