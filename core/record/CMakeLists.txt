cuaudit_stage(record USES decode journal platform probe rules state trace)
