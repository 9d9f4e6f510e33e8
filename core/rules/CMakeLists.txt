cuaudit_stage(rules USES state)
cuaudit_optimise(cuaudit_rules 2)
