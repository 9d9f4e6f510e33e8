cuaudit_stage(trace USES platform)
