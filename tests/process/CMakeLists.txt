foreach(program ends behaviours)
  cuaudit_cuda_program(${program}_static ${program}.cu DEPENDS modes.h)
  cuaudit_cuda_program(${program}_shared ${program}.cu DEPENDS modes.h FLAGS -cudart shared)
endforeach()
cuaudit_cuda_program(behaviours_per_thread behaviours.cu DEPENDS modes.h FLAGS -O2 -cudart shared --default-stream per-thread)
cuaudit_cuda_program(behaviours_asan behaviours.cu DEPENDS modes.h FLAGS -cudart shared -Xcompiler -fsanitize=address)
cuaudit_cuda_program(plugin_static plugin.cu DEPENDS modes.h FLAGS -shared -Xcompiler -fPIC)
cuaudit_cuda_program(plugin_shared plugin.cu DEPENDS modes.h FLAGS -shared -Xcompiler -fPIC -cudart shared)

add_executable(own_libraries own_libraries.cpp)
target_compile_options(own_libraries PRIVATE -g -O0)
target_link_libraries(own_libraries PRIVATE cuaudit_spdlog CUDA::cudart)
set_target_properties(own_libraries PROPERTIES ENABLE_EXPORTS ON)

set(places COMMAND=$<TARGET_FILE:cuaudit_command> PROGRAMS=${CMAKE_CURRENT_BINARY_DIR} CC=${CMAKE_C_COMPILER}
  PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
cuaudit_unittest_classes(test_coverage.py ENVIRONMENT ${places})
cuaudit_unittest_classes(test_ends.py ENVIRONMENT ${places})
cuaudit_unittest_classes(test_libraries.py ENVIRONMENT ${places} CUDA_LIBRARIES=${CUDAToolkit_LIBRARY_DIR})
cuaudit_unittest_classes(test_python.py ENVIRONMENT ${places})
cuaudit_unittest_classes(test_programs.py ENVIRONMENT ${places})
cuaudit_unittest_classes(test_runtimes.py ENVIRONMENT ${places})
cuaudit_unittest_classes(test_resources.py ENVIRONMENT ${places})
cuaudit_unittest_classes(test_verdicts.py ENVIRONMENT ${places})

cuaudit_unittest_classes(test_ends.py WITH_GPU CLASSES Ends Kills ENVIRONMENT ${places})
cuaudit_unittest_classes(test_programs.py WITH_GPU CLASSES Behaviours Allocators Jemalloc ENVIRONMENT ${places})
cuaudit_unittest_classes(test_runtimes.py WITH_GPU CLASSES Plugins Runtime9 Runtime10 Runtime11 Runtime12
  ENVIRONMENT ${places})
