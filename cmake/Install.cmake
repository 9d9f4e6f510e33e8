# What is installed and packaged. The command and the library find each other as ../lib and ../bin, so those two
# names are fixed on every distribution, and the prefix can be moved.
include(CMakePackageConfigHelpers)

set_target_properties(cuaudit_command PROPERTIES EXPORT_NAME cuaudit)
install(TARGETS cuaudit_command EXPORT cuauditTargets RUNTIME DESTINATION bin)
install(TARGETS cuaudit_preload LIBRARY DESTINATION lib)

install(EXPORT cuauditTargets NAMESPACE cuaudit:: DESTINATION lib/cmake/cuaudit)
write_basic_package_version_file(cuauditConfigVersion.cmake COMPATIBILITY SameMajorVersion ARCH_INDEPENDENT)
install(FILES cmake/cuauditConfig.cmake cmake/AddTest.cmake ${PROJECT_BINARY_DIR}/cuauditConfigVersion.cmake
  DESTINATION lib/cmake/cuaudit)

add_custom_command(OUTPUT cuaudit.1 COMMAND cuaudit_command --man > cuaudit.1 DEPENDS cuaudit_command)
add_custom_target(cuaudit_manual ALL DEPENDS cuaudit.1)
install(FILES ${PROJECT_BINARY_DIR}/cuaudit.1 DESTINATION share/man/man1)
install(DIRECTORY schema DESTINATION share/cuaudit)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md LICENSE THIRD_PARTY_NOTICES.md DESTINATION share/doc/cuaudit)
install(DIRECTORY docs DESTINATION share/doc/cuaudit)

# The licences of what is compiled in, as the packages that supplied it state them.
set(CUAUDIT_LICENCES "" CACHE PATH "A folder with the licences of the libraries, in place of Debian's")
if(CUAUDIT_LICENCES)
  install(DIRECTORY ${CUAUDIT_LICENCES}/ DESTINATION share/doc/cuaudit/licences)
else()
  foreach(package libxxhash-dev libspdlog-dev libfmt-dev libcli11-dev libpugixml-dev libcapstone-dev
          rapidjson-dev libdw-dev libelf-dev zlib1g-dev libzstd-dev liblzma-dev libbz2-dev)
    file(REAL_PATH /usr/share/doc/${package}/copyright licence)
    install(FILES ${licence} DESTINATION share/doc/cuaudit/licences RENAME ${package}.txt OPTIONAL)
  endforeach()
  install(FILES /usr/share/common-licenses/LGPL-3 /usr/share/common-licenses/GPL-3
    DESTINATION share/doc/cuaudit/licences OPTIONAL)
endif()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_VENDOR "The cuaudit authors")
set(CPACK_PACKAGE_CONTACT "The cuaudit authors")
set(CPACK_PACKAGE_DESCRIPTION "Reports the line behind a silent CUDA failure, or proves that each copy arrived.")
set(CPACK_PACKAGE_FILE_NAME cuaudit-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE amd64)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
