cuaudit_stage(cupti USES record SOURCES callbacks.cpp subscriber.cpp)
