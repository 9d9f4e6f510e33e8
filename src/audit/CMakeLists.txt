file(GLOB rules CONFIGURE_DEPENDS rules/*.cpp)
cuaudit_stage(audit SOURCES
  accesses.cpp auditor.cpp buffers.cpp causes.cpp check.cpp findings.cpp outlook.cpp phrases.cpp range_set.cpp
  recent_launches.cpp replay.cpp stories.cpp streams.cpp tallies.cpp tracker.cpp work.cpp ${rules})
