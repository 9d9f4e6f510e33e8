cuaudit_stage(record USES decode journal platform probe rules state)
target_sources(cuaudit_record PRIVATE ../process/process.cpp ../process/reporter.cpp)
