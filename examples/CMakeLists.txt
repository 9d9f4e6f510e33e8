cuaudit_script_test(examples.reports demo.py ARGS check)
cuaudit_script_test(examples.demo demo.py ARGS show)
cuaudit_script_test(examples.tutorial tutorial/follow.py ARGS check)
