#include "core/model/libraries.h"

#include <algorithm>
#include <array>
#include <climits>

#include "core/model/format.h"
#include "core/model/text.h"

namespace cuaudit {
namespace {

constexpr auto library_rows = std::to_array<Library>({
    {.name = "cuBLAS",
     .files = "cublas cublasLt",
     .prefixes = "cublas",
     .without_status = "Xerbla LtGetVersion LtDisableCpu EnvironmentMode",
     .success = "CUBLAS_STATUS_SUCCESS",
     .status_prefix = "CUBLAS_STATUS_",
     .statuses =
         "1=NOT_INITIALIZED 3=ALLOC_FAILED 7=INVALID_VALUE 8=ARCH_MISMATCH 11=MAPPING_ERROR 13=EXECUTION_FAILED "
         "14=INTERNAL_ERROR 15=NOT_SUPPORTED 16=LICENSE_ERROR",
     .injected_status = 13},
    {.name = "cuFFT",
     .files = "cufft",
     .prefixes = "cufft",
     .success = "CUFFT_SUCCESS",
     .status_prefix = "CUFFT_",
     .statuses =
         "1=INVALID_PLAN 2=ALLOC_FAILED 3=INVALID_TYPE 4=INVALID_VALUE 5=INTERNAL_ERROR 6=EXEC_FAILED 7=SETUP_FAILED"
         " 8=INVALID_SIZE 9=UNALIGNED_DATA 10=INCOMPLETE_PARAMETER_LIST 11=INVALID_DEVICE 12=PARSE_ERROR "
         "13=NO_WORKSPACE 14=NOT_IMPLEMENTED 15=LICENSE_ERROR 16=NOT_SUPPORTED 17=MISSING_DEPENDENCY "
         "18=NVRTC_FAILURE 19=NVJITLINK_FAILURE 20=NVSHMEM_FAILURE",
     .injected_status = 6,
     .int_handles = true},
    {.name = "cuRAND",
     .files = "curand",
     .prefixes = "curand",
     .success = "CURAND_STATUS_SUCCESS",
     .status_prefix = "CURAND_STATUS_",
     .statuses = "100=VERSION_MISMATCH 101=NOT_INITIALIZED 102=ALLOCATION_FAILED 103=TYPE_ERROR 104=OUT_OF_RANGE "
                 "105=LENGTH_NOT_MULTIPLE 106=DOUBLE_PRECISION_REQUIRED 201=LAUNCH_FAILURE 202=PREEXISTING_FAILURE "
                 "203=INITIALIZATION_FAILED 204=ARCH_MISMATCH 999=INTERNAL_ERROR",
     .injected_status = 201},
    {.name = "cuSPARSE",
     .files = "cusparse",
     .prefixes = "cusparse",
     .without_status = "GetMatType GetMatFillMode GetMatDiagType GetMatIndexBase",
     .success = "CUSPARSE_STATUS_SUCCESS",
     .status_prefix = "CUSPARSE_STATUS_",
     .statuses = "1=NOT_INITIALIZED 2=ALLOC_FAILED 3=INVALID_VALUE 4=ARCH_MISMATCH 5=MAPPING_ERROR 6=EXECUTION_FAILED "
                 "7=INTERNAL_ERROR 8=MATRIX_TYPE_NOT_SUPPORTED 9=ZERO_PIVOT 10=NOT_SUPPORTED 11=INSUFFICIENT_RESOURCES",
     .injected_status = 6},
    {.name = "cuSOLVER",
     .files = "cusolver cusolverMg",
     .prefixes = "cusolver",
     .success = "CUSOLVER_STATUS_SUCCESS",
     .status_prefix = "CUSOLVER_STATUS_",
     .statuses =
         "1=NOT_INITIALIZED 2=ALLOC_FAILED 3=INVALID_VALUE 4=ARCH_MISMATCH 5=MAPPING_ERROR 6=EXECUTION_FAILED "
         "7=INTERNAL_ERROR 8=MATRIX_TYPE_NOT_SUPPORTED 9=NOT_SUPPORTED 10=ZERO_PIVOT 11=INVALID_LICENSE "
         "12=IRS_PARAMS_NOT_INITIALIZED 13=IRS_PARAMS_INVALID 14=IRS_PARAMS_INVALID_PREC "
         "15=IRS_PARAMS_INVALID_REFINE 16=IRS_PARAMS_INVALID_MAXITER 20=IRS_INTERNAL_ERROR 21=IRS_NOT_SUPPORTED "
         "22=IRS_OUT_OF_RANGE 23=IRS_NRHS_NOT_SUPPORTED_FOR_REFINE_GMRES 25=IRS_INFOS_NOT_INITIALIZED "
         "26=IRS_INFOS_NOT_DESTROYED 30=IRS_MATRIX_SINGULAR 31=INVALID_WORKSPACE",
     .injected_status = 6},
    {.name = "NPP",
     .files = "nppc nppi nppial nppicc nppicom nppidei nppif nppig nppim nppist nppisu nppitc npps",
     .prefixes = "nppi npps",
     .without_status = "Malloc Free",
     .success = "NPP_SUCCESS",
     .status_prefix = "NPP_",
     .statuses =
         "-1=ERROR_RESERVED -2=ERROR -3=NOT_IMPLEMENTED_ERROR -4=NO_MEMORY_ERROR -5=BAD_ARGUMENT_ERROR -6=SIZE_ERROR"
         " -7=RANGE_ERROR -8=NULL_POINTER_ERROR -9=MEMORY_ALLOCATION_ERR -10=DIVIDE_BY_ZERO_ERROR "
         "-11=OUT_OFF_RANGE_ERROR -12=DATA_TYPE_ERROR -13=SCALE_RANGE_ERROR -14=STEP_ERROR -15=FFT_ORDER_ERROR "
         "-16=FFT_FLAG_ERROR -17=CONTEXT_MATCH_ERROR -18=THRESHOLD_ERROR -19=THRESHOLD_NEGATIVE_LEVEL_ERROR "
         "-20=MOMENT_00_ZERO_ERROR -21=MIRROR_FLIP_ERROR -22=INTERPOLATION_ERROR -23=RESIZE_FACTOR_ERROR "
         "-33=MASK_SIZE_ERROR -34=ANCHOR_ERROR -37=STRIDE_ERROR -47=CHANNEL_ERROR -51=DIVISOR_ERROR -52=COI_ERROR "
         "-53=NUMBER_OF_CHANNELS_ERROR -56=COEFFICIENT_ERROR -57=RECTANGLE_ERROR -58=QUADRANGLE_ERROR "
         "-59=ZERO_MASK_VALUE_ERROR -60=CHANNEL_ORDER_ERROR -61=CORRUPTED_DATA_ERROR -106=LUT_NUMBER_OF_LEVELS_ERROR"
         " -107=HISTOGRAM_NUMBER_OF_LEVELS_ERROR -108=NOT_EVEN_STEP_ERROR -109=OVERFLOW_ERROR "
         "-201=RESIZE_NO_OPERATION_ERROR -210=QUALITY_INDEX_ERROR -213=ROUND_MODE_NOT_SUPPORTED_ERROR "
         "-215=STREAM_CTX_ERROR -1000=CUDA_KERNEL_EXECUTION_ERROR -1002=ALIGNMENT_ERROR -1003=MEMCPY_ERROR "
         "-1004=MEMSET_ERROR -1005=MEMFREE_ERROR -1006=HAAR_CLASSIFIER_PIXEL_MATCH_ERROR "
         "-1020=WRONG_INTERSECTION_ROI_ERROR -1024=TEXTURE_BIND_ERROR -1027=NOT_SUFFICIENT_COMPUTE_CAPABILITY "
         "-1028=ZC_MODE_NOT_SUPPORTED_ERROR -1030=LUT_PALETTE_BITSIZE_ERROR -1031=INVALID_DEVICE_POINTER_ERROR "
         "-1032=INVALID_HOST_POINTER_ERROR -9998=LIBRARY_VERSION_MISMATCH_ERROR -9999=NOT_SUPPORTED_MODE_ERROR",
     .injected_status = -1000,
     .first_notice = 1,
     .last_notice = INT_MAX},
    {.name = "cuDNN",
     .files = "cudnn",
     .prefixes = "cudnn",
     .without_status = "GetVersion GetMaxDeviceVersion",
     .success = "CUDNN_STATUS_SUCCESS",
     .status_prefix = "CUDNN_STATUS_",
     .statuses =
         "1=NOT_INITIALIZED 2=ALLOC_FAILED 3=BAD_PARAM 4=INTERNAL_ERROR 5=INVALID_VALUE 6=ARCH_MISMATCH "
         "7=MAPPING_ERROR 8=EXECUTION_FAILED 9=NOT_SUPPORTED 10=LICENSE_ERROR 11=RUNTIME_PREREQUISITE_MISSING "
         "12=RUNTIME_IN_PROGRESS 13=RUNTIME_FP_OVERFLOW 14=VERSION_MISMATCH 1001=NOT_INITIALIZED "
         "1002=SUBLIBRARY_VERSION_MISMATCH 1003=SERIALIZATION_VERSION_MISMATCH 1004=DEPRECATED 1005=LICENSE_ERROR "
         "1006=RUNTIME_IN_PROGRESS 1007=RUNTIME_FP_OVERFLOW 1008=SUBLIBRARY_LOADING_FAILED 2000=BAD_PARAM "
         "2001=INVALID_VALUE 2002=BAD_PARAM_NULL_POINTER 2003=BAD_PARAM_MISALIGNED_POINTER "
         "2004=BAD_PARAM_NOT_FINALIZED 2005=BAD_PARAM_OUT_OF_BOUND 2006=BAD_PARAM_SIZE_INSUFFICIENT "
         "2007=BAD_PARAM_STREAM_MISMATCH 2008=BAD_PARAM_SHAPE_MISMATCH 2009=BAD_PARAM_DUPLICATED_ENTRIES "
         "2010=BAD_PARAM_ATTRIBUTE_TYPE 2011=BAD_PARAM_CUDA_GRAPH_MISMATCH 2012=BAD_PARAM_DESCRIPTOR_TYPE "
         "3000=NOT_SUPPORTED 3001=NOT_SUPPORTED_GRAPH_PATTERN 3002=NOT_SUPPORTED_SHAPE 3003=NOT_SUPPORTED_DATA_TYPE "
         "3004=NOT_SUPPORTED_LAYOUT 3005=NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER "
         "3006=NOT_SUPPORTED_INCOMPATIBLE_CUDART 3007=NOT_SUPPORTED_ARCH_MISMATCH "
         "3008=NOT_SUPPORTED_RUNTIME_PREREQUISITE_MISSING 3009=NOT_SUPPORTED_SUBLIBRARY_UNAVAILABLE "
         "3010=NOT_SUPPORTED_SHARED_MEMORY_INSUFFICIENT 3011=NOT_SUPPORTED_PADDING "
         "3012=NOT_SUPPORTED_BAD_LAUNCH_PARAM 3013=NOT_SUPPORTED_CUDA_GRAPH_NATIVE_API "
         "3014=NOT_SUPPORTED_INVALID_DYNAMIC_SHAPE 4000=INTERNAL_ERROR 4001=INTERNAL_ERROR_COMPILATION_FAILED "
         "4002=INTERNAL_ERROR_UNEXPECTED_VALUE 4003=INTERNAL_ERROR_HOST_ALLOCATION_FAILED "
         "4004=INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED 4005=INTERNAL_ERROR_BAD_LAUNCH_PARAM "
         "4006=INTERNAL_ERROR_TEXTURE_CREATION_FAILED 5000=EXECUTION_FAILED 5001=EXECUTION_FAILED_CUDA_DRIVER "
         "5002=EXECUTION_FAILED_CUBLAS 5003=EXECUTION_FAILED_CUDART 5004=EXECUTION_FAILED_CURAND",
     .injected_status = 5000,
     .first_notice = 1006,
     .last_notice = 1006},
    {.name = "NCCL",
     .files = "nccl",
     .prefixes = "nccl",
     .without_status = "ncclTeam CalcSlots ParamDumpAll",
     .success = "ncclSuccess",
     .status_prefix = "nccl",
     .statuses =
         "1=UnhandledCudaError 2=SystemError 3=InternalError 4=InvalidArgument 5=InvalidUsage 6=RemoteError 8=Timeout",
     .injected_status = 1,
     .first_notice = 7,
     .last_notice = 7},
});

constexpr std::string_view never_with_status =
    "GetErrorString GetErrorName GetStatusString GetStatusName GetLastError CudartVersion Backdoor Debug";

constexpr std::string_view blas_routines =
    "amax amin asum axpy copy dot dotc dotu nrm2 rot rotg rotm rotmg scal swap gbmv gemv ger gerc geru hbmv hemv her "
    "her2 hpmv hpr hpr2 sbmv spmv spr spr2 symv syr syr2 tbmv tbsv tpmv tpsv trmv trsv gemm hemm herk her2k symm syrk "
    "syr2k trmm trsm";

template <class Test>
bool any_word(std::string_view list, const Test& test) {
  while (!list.empty()) {
    const auto [word, rest] = split_once(list, ' ');
    if (test(word)) return true;
    list = rest;
  }
  return false;
}

bool has_part(std::string_view name, std::string_view parts) {
  return any_word(parts, [&](std::string_view part) { return name.find(part) != std::string_view::npos; });
}

}  // namespace

bool Library::has_file(std::string_view file) const {
  return any_word(files, [&](std::string_view each) { return each == file; });
}

bool Library::is_failure(int code) const {
  // Anything larger is the result of an undocumented function that has no status.
  constexpr int largest = 9999;
  return code != 0 && code >= -largest && code <= largest && (code < first_notice || code > last_notice);
}

std::span<const Library> libraries() { return library_rows; }

const Library* library_of(std::string_view function) {
  const auto begins = [&](std::string_view prefix) {
    return function.starts_with(prefix) && function.size() > prefix.size() && function[prefix.size()] >= 'A' &&
           function[prefix.size()] <= 'Z';
  };
  const auto* row =
      std::ranges::find_if(library_rows, [&](const Library& each) { return any_word(each.prefixes, begins); });
  if (row == library_rows.end() || has_part(function, never_with_status) || has_part(function, row->without_status))
    return nullptr;
  return row;
}

// The routine's name follows one or two letters for its types, as in cublasSgemm, cublasDznrm2 and cublasIsamax.
bool is_legacy_blas(std::string_view function) {
  constexpr std::string_view prefix = "cublas";
  if (!function.starts_with(prefix)) return false;
  function.remove_prefix(prefix.size());
  if (function.find_first_of("SDCZI") != 0) return false;
  const bool two_types = function.find_first_of("sdcz", 1) == 1;
  return any_word(blas_routines, [&](std::string_view routine) {
    return function.substr(1) == routine || (two_types && function.substr(2) == routine);
  });
}

bool is_pytorch_kernel(std::string_view kernel) { return kernel.find("at::native::") != std::string_view::npos; }

bool makes_handle(std::string_view function) { return has_part(function, "Create cufftPlan CommInit"); }

bool starts_cuda(std::string_view function) {
  return written_name(function).ends_with("Create") || has_part(function, "cufftPlan CommInit cublasInit");
}

bool is_benign(std::string_view function) {
  return has_part(function, "Destroy Free Shutdown GetVersion GetProperty Logger zeroPivot");
}

std::string_view written_name(std::string_view function) {
  return function.ends_with("_v2") ? function.substr(0, function.rfind('_')) : function;
}

std::string status_name(std::string_view function, Status status) {
  const Library* library = library_of(function);
  if (library == nullptr) return status_name(status);
  for (const std::string_view entry : split(library->statuses, ' ')) {
    if (const auto [code, name] = split_once(entry, '='); code == std::to_string(raw(status)))
      return formatted("{}{}", library->status_prefix, name);
  }
  return formatted("{} error {}", library->name, raw(status));
}

std::string_view success_name(std::string_view function) {
  const Library* library = library_of(function);
  return library != nullptr ? library->success : "cudaSuccess";
}

}  // namespace cuaudit
