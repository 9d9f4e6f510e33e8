#include "report/binary/origin.h"

#include <gtest/gtest.h>

#include "report/binary/api_names.h"

namespace cuaudit::report {
namespace {

Origin of_file(const char* file) { return origin_of_function({.function = "f()", .file = file}); }
Origin of_symbol(const char* function) { return origin_of_function({.function = function}); }

TEST(Origin, OfModules) {
  EXPECT_EQ(origin_of_module("/wheel/libcudart-9335f6a2.so.12"), Origin::runtime);
  EXPECT_EQ(origin_of_module("/usr/lib/libcublasLt.so.13"), Origin::library);
  EXPECT_EQ(origin_of_module("/lib/libc.so.6"), Origin::system);
  EXPECT_EQ(origin_of_module("/opt/libcuda_helpers.so"), Origin::user);
  EXPECT_EQ(origin_of_module("/opt/libcudart/app"), Origin::user);
}

TEST(Origin, OfFilesWhereverTheToolkitLives) {
  EXPECT_EQ(of_file("/usr/include/cuda_runtime.h"), Origin::wrapper);
  EXPECT_EQ(of_file("/home/a/env/include/thrust/system/cuda/detail/util.h"), Origin::toolkit);
  EXPECT_EQ(of_file("/home/a/env/include/c++/13/bits/invoke.h"), Origin::system);
  EXPECT_EQ(of_file("/tmp/tmpxft_0-6_main.cudafe1.stub.c"), Origin::glue);
  EXPECT_EQ(of_file("/home/a/thrust/main.cu"), Origin::user);
  EXPECT_EQ(of_file("/home/a/include/cuda/buffer.h"), Origin::user);
}

TEST(Origin, OfSymbols) {
  EXPECT_EQ(of_symbol("cudaMemcpy_ptds"), Origin::runtime);
  EXPECT_EQ(of_symbol("__cudart512"), Origin::runtime);
  EXPECT_EQ(of_symbol("cudaError cudaMalloc<int>(int**, unsigned long)"), Origin::wrapper);
  EXPECT_EQ(of_symbol("cublasSgemm_v2"), Origin::library);
  EXPECT_EQ(of_symbol("void thrust::copy<A>(A)"), Origin::toolkit);
  EXPECT_EQ(of_symbol("std::vector<int> download<int>(thrust::device_ptr<int>)"), Origin::user);
  EXPECT_EQ(of_symbol("cublasCheck(cublasStatus_t)"), Origin::user);
}

TEST(Origin, StubsNameTheirKernel) {
  EXPECT_EQ(kernel_of_stub("__device_stub__Z5scalePfi(float*, int)"), "scale(float*, int)");
  EXPECT_EQ(kernel_of_stub("void ns::__device_stub__scale<float>(float*)"), "void ns::scale<float>(float*)");
  EXPECT_EQ(kernel_of_stub("scale(float*, int)"), "");
}

TEST(ApiNames, LookAlikesAreNotApis) {
  for (const char* api : {"cuMemAlloc_v2", "cuMemcpyHtoD_v2_ptds", "cudaThreadSynchronize"})
    EXPECT_TRUE(is_api(api)) << api;
  for (const char* other : {"cudaCheck", "cudaMalloc_checked", "cudaMalloc_vector", "cu", ""})
    EXPECT_FALSE(is_api(other)) << other;
}

}  // namespace
}  // namespace cuaudit::report
