cuaudit_stage(process USES journal platform probe record)
