# Shows that the driver works. It judges no figure.
cuaudit_script_test(bench.host_rows run.py ARGS --rounds 1 malloc_loop start)
