cuaudit_stage(record USES probe audit journal SOURCES
  copy_evidence.cpp decode_batches.cpp decode_copies.cpp decode_fills.cpp decode_launches.cpp decode_memory.cpp
  decode_order.cpp injector.cpp launch_evidence.cpp process.cpp recorder.cpp reporter.cpp session.cpp sites.cpp
  startup.cpp)
