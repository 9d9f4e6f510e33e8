cuaudit_stage(state)
