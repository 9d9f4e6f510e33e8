#include "core/platform/cuda_modules.h"

#include <algorithm>

#include "core/model/text.h"

namespace cuaudit::platform {
namespace {

constexpr std::string_view nvidia_libraries =
    " cublas cublasLt cublasmp cudnn cudnn_adv cudnn_adv_infer cudnn_adv_train cudnn_cnn cudnn_cnn_infer "
    "cudnn_cnn_train"
    " cudnn_ops cudnn_ops_infer cudnn_ops_train cudnn_graph cudnn_heuristic cudnn_engines_precompiled"
    " cudnn_engines_runtime_compiled cudss cufft cufftw cufftMp cufile cufile_rdma curand cusolver cusolverMg "
    "cusolverMp"
    " cusparse cusparseLt custatevec cutensor cutensorMg cutensornet nccl nppc nppi nppial nppicc nppicom nppidei nppif"
    " nppig nppim nppist nppisu nppitc npps nvblas nvcuvid nvinfer nvinfer_plugin nvinfer_lean nvinfer_dispatch"
    " nvinfer_builder_resource nvJitLink nvjpeg nvjpeg2k nvoptix nvrtc nvrtc-builtins nvshmem_host nvidia-ml "
    "nvidia-nvvm"
    " nvidia-ptxjitcompiler nvidia-encode nvidia-opticalflow nvidia-opencl nvidia-rtcore nvidia-gpucomp ";

// Every static runtime imports these, which few other programs do. It spares most processes a search of their data.
bool imports_like_runtime(const ElfFile& file, const Section& symbols) {
  constexpr std::array<std::string_view, 4> wanted{"dlopen", "shm_unlink", "mkfifo", "shmget"};
  std::size_t found = 0;
  file.for_each_symbol(symbols, [&](std::string_view name, const Elf64_Sym& symbol) {
    if (symbol.st_shndx == SHN_UNDEF && std::ranges::find(wanted, name) != wanted.end()) found++;
  });
  return found >= wanted.size();
}

}  // namespace

std::string_view library_name(std::string_view path) {
  std::string_view name = split_once(path.substr(path.rfind('/') + 1), '.').first;
  if (!name.starts_with("lib")) return {};
  name.remove_prefix(3);
  constexpr std::size_t hash_length = 8;
  const std::size_t dash = name.find_last_not_of("0123456789abcdef");
  const bool hashed = dash != std::string_view::npos && name[dash] == '-' && name.size() - dash - 1 == hash_length;
  return hashed ? name.substr(0, dash) : name;
}

bool is_cuda_platform(std::string_view path) {
  const std::string_view name = library_name(path);
  return name == "cuda" || name == "cudart" || name == "cupti" || name == "sanitizer-public" || name == "cuaudit";
}

bool is_nvidia_library(std::string_view path) {
  return nvidia_libraries.find(' ' + std::string(library_name(path)) + ' ') != std::string_view::npos;
}

void StaticLibraries::add_function(std::string_view name) {
  if (const Library* library = name.starts_with("cu") || name.starts_with('n') ? library_of(name) : nullptr)
    functions_[library]++;
}

std::vector<const Library*> StaticLibraries::found() const {
  // A program may have a few helpers of its own with such names.
  constexpr std::size_t fewest = 12;
  std::vector<const Library*> libraries;
  for (const auto& [library, count] : functions_) {
    if (count >= fewest) libraries.push_back(library);
  }
  return libraries;
}

// The runtime's table of error names survives stripping.
bool has_static_runtime(const ElfFile& file) {
  const Section& symbols = file.section_named(".dynsym");
  if (!symbols.bytes.empty() && !imports_like_runtime(file, symbols)) return false;
  constexpr std::string_view marker = "cudaErrorInsufficientDriver";
  const ByteSpan constants = file.section_named(".rodata").bytes;
  return !constants.empty() && memmem(constants.data(), constants.size(), marker.data(), marker.size()) != nullptr;
}

}  // namespace cuaudit::platform
