add_executable(hash_bandwidth hash_bandwidth.cpp)
target_link_libraries(hash_bandwidth PRIVATE cuaudit_probe)
cuaudit_warnings(hash_bandwidth)

# Shows that the driver works. It judges no figure.
cuaudit_script_test(bench.host_rows run.py ARGS --rounds 1 malloc_loop start)
