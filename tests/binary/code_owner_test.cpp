#include "report/binary/symbolize/code_owner.h"

#include <gtest/gtest.h>

#include "report/binary/api_names.h"

namespace cuaudit::report {
namespace {

CodeOwner of_file(const char* file) { return owner_of_function({.function = "f()", .file = file}); }
CodeOwner of_symbol(const char* function) { return owner_of_function({.function = function}); }

TEST(CodeOwner, OfModules) {
  EXPECT_EQ(owner_of_module("/wheel/libcudart-9335f6a2.so.12"), CodeOwner::runtime);
  EXPECT_EQ(owner_of_module("/usr/lib/libcublasLt.so.13"), CodeOwner::library);
  EXPECT_EQ(owner_of_module("/lib/libc.so.6"), CodeOwner::system);
  EXPECT_EQ(owner_of_module("/wheel/libcublas-0a1b2c3d.so.12"), CodeOwner::library);
  for (const char* own : {"/opt/libcuda_helpers.so", "libcusolver_utils.so", "libcudart_shim.so.1", "libnvidia-demo.so",
                          "libnpp.so", "cublas"}) {
    EXPECT_EQ(owner_of_module(own), CodeOwner::user) << own;
  }
  EXPECT_EQ(owner_of_module("/opt/libcudart/app"), CodeOwner::user);
}

TEST(CodeOwner, OfFilesWhereverTheToolkitLives) {
  EXPECT_EQ(of_file("/usr/include/cuda_runtime.h"), CodeOwner::wrapper);
  EXPECT_EQ(of_file("/home/a/env/include/thrust/system/cuda/detail/util.h"), CodeOwner::toolkit);
  EXPECT_EQ(of_file("/home/a/env/include/c++/13/bits/invoke.h"), CodeOwner::system);
  EXPECT_EQ(of_file("/tmp/tmpxft_0-6_main.cudafe1.stub.c"), CodeOwner::glue);
  EXPECT_EQ(of_file("/home/a/thrust/main.cu"), CodeOwner::user);
  EXPECT_EQ(of_file("/home/a/include/cuda/buffer.h"), CodeOwner::user);
}

TEST(CodeOwner, OfSymbols) {
  EXPECT_EQ(of_symbol("cudaMemcpy_ptds"), CodeOwner::runtime);
  EXPECT_EQ(of_symbol("__cudart512"), CodeOwner::runtime);
  EXPECT_EQ(of_symbol("cudaError cudaMalloc<int>(int**, unsigned long)"), CodeOwner::wrapper);
  EXPECT_EQ(of_symbol("libcublas_static_0123abcd"), CodeOwner::library);
  for (const char* own : {"cublas_upload", "cusolverHelper", "nppScale", "libmine_static_init"})
    EXPECT_EQ(of_symbol(own), CodeOwner::user) << own;
  EXPECT_EQ(of_symbol("void thrust::copy<A>(A)"), CodeOwner::toolkit);
  EXPECT_EQ(of_symbol("std::vector<int> download<int>(thrust::device_ptr<int>)"), CodeOwner::user);
  EXPECT_EQ(of_symbol("cublasCheck(cublasStatus_t)"), CodeOwner::user);
}

TEST(CodeOwner, StubsNameTheirKernel) {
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
