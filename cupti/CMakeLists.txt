cuaudit_stage(cupti USES decode platform record)
