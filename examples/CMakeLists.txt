cuaudit_script_test(examples.reports demo.py ARGS check)
cuaudit_script_test(examples.demo demo.py ARGS show)
