cuaudit_stage(journal USES json platform)
cuaudit_optimise_less(cuaudit_journal)
