cuaudit_script_test(examples.reports stories.py ARGS check)
cuaudit_script_test(examples.demo stories.py ARGS show)
