# Writes a status-only row of the table of APIs for each function that CUPTI's headers name and apis.def does not.

# These return no status, or take a struct that is too large for the wrapper to forward.
set(unwrapped "^(cudaGetError|cuGetError|cudaCreateChannelDesc|cudaEGL|cudaD3D|cuD3D|cudaWGL|cuWGL|cudaGraphicsD3D)")
# Frameworks, the runtime or the probes call these for most operations. A CUPTI callback for each would slow them all.
set(frequent "^cu(da)?(GetDevice|GetProcAddress|GetExportTable|Ctx(Get|PushCurrent|PopCurrent)|DeviceGet|"
  "DevicePrimaryCtxGet|Stream(Get|IsCapturing)|ThreadExchange|Pointer(Get)|Kernel(Get)|Func(Get)|LibraryGet|Occupancy|"
  "MemGetAddressRange|SetupArgument)")
list(JOIN frequent "" frequent)
# Queries and clean-ups.
set(benign "Get|Query|Is[A-Z]|Can[A-Z]|Occupancy|Destroy|Unbind|Unmap|Unregister|Unload|Release|Free|Close|Disable|Profiler")

set(table ${PROJECT_SOURCE_DIR}/core/model/apis.def)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
file(READ ${table} listed)

set(rows "")
foreach(domain runtime driver)
  file(READ ${CUAUDIT_API_HEADERS}/cupti_${domain}_cbid.h header)
  string(REGEX MATCHALL "TRACE_CBID_cu(da)?[A-Z][A-Za-z0-9_]*" symbols "${header}")
  list(TRANSFORM symbols REPLACE "TRACE_CBID_|_v[0-9][0-9][0-9][0-9]+$" "")
  list(TRANSFORM symbols REPLACE "_pt(ds|sz)$" "" OUTPUT_VARIABLE names)
  list(REMOVE_DUPLICATES names)
  list(FILTER names EXCLUDE REGEX "${unwrapped}|_pt(ds|sz)")
  foreach(name ${names})
    string(FIND "${listed}" "(${name}," position)
    if(position GREATER_EQUAL 0)
      continue()
    endif()
    set(traits "status_only | undecoded")
    if(name MATCHES "${benign}")
      string(APPEND traits " | benign_failure")
    endif()
    if(name MATCHES "${frequent}")
      string(APPEND traits " | frequent")
    endif()
    if(domain STREQUAL "driver")
      string(APPEND rows "DRIVER(${name}, nothing, ${traits})\n")
    elseif("${name}_ptsz" IN_LIST symbols)
      string(APPEND rows "RUNTIME(${name}, PTSZ, nothing, ${traits})\n")
    elseif("${name}_ptds" IN_LIST symbols)
      string(APPEND rows "RUNTIME(${name}, PTDS, nothing, ${traits})\n")
    else()
      string(APPEND rows "RUNTIME(${name}, ONLY, nothing, ${traits})\n")
    endif()
  endforeach()
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/status_rows.def CONTENT "@rows@" @ONLY)
