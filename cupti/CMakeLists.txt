cuaudit_stage(cupti USES decode platform process record)
