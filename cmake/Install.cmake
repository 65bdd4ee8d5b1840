# The installed prefix. It can be moved, and needs nothing from the environment it was built in.

include(CMakePackageConfigHelpers)

option(DTYPEKIT_BUNDLE_LIBRARIES "Install the Highway and yaml-cpp that are not the system's" ON)

set(private_dir ${CMAKE_INSTALL_LIBDIR}/dtypekit)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/dtypekit)
set(python_dir ${CMAKE_INSTALL_BINDIR}/../share/dtypekit/python)

# Installs a library that ours links, unless the system has it, and tells users of the static
# library where it is.
function(dtypekit_install_dependency target)
  get_target_property(type ${target} TYPE)
  get_target_property(from_system ${target} IMPORTED)
  if(from_system AND DTYPEKIT_BUNDLE_LIBRARIES)
    get_target_property(location ${target} LOCATION)
    cmake_path(GET location PARENT_PATH folder)
    if(NOT folder MATCHES "^(/usr)?/lib")
      set(from_system OFF)
    endif()
  endif()
  if(from_system)
    set(for_cmake $<TARGET_LINKER_FILE:${target}>)
    set(for_pkg_config ${for_cmake})
  else()
    set(name $<TARGET_FILE_NAME:${target}>)
    if(type STREQUAL SHARED_LIBRARY)
      set(name $<TARGET_SONAME_FILE_NAME:${target}>)
    endif()
    install(FILES $<TARGET_FILE:${target}> DESTINATION ${private_dir} RENAME ${name})
    set(for_cmake "\${PACKAGE_PREFIX_DIR}/${private_dir}/${name}")
    set(for_pkg_config "\${libdir}/dtypekit/${name}")
  endif()
  set(static_libraries "${static_libraries} \"${for_cmake}\"" PARENT_SCOPE)
  set(pkg_config_libraries "${pkg_config_libraries} ${for_pkg_config}" PARENT_SCOPE)
endfunction()
set(static_libraries "")
set(pkg_config_libraries "")
dtypekit_install_dependency(hwy::hwy)
dtypekit_install_dependency(yaml-cpp::yaml-cpp)

# What a C program must add to link the static library.
set(cxx_runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(REMOVE_ITEM cxx_runtime ${CMAKE_C_IMPLICIT_LINK_LIBRARIES})
list(TRANSFORM cxx_runtime PREPEND -l OUTPUT_VARIABLE cxx_runtime_flags)
list(JOIN cxx_runtime_flags " " cxx_runtime_flags)

set_target_properties(dtypekit_shared PROPERTIES INSTALL_RPATH "$ORIGIN/dtypekit;$ORIGIN")
foreach(name headers shared static)
  set_target_properties(dtypekit_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS dtypekit_${name} EXPORT dtypekit INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endforeach()
if(TARGET dtypekit_cuda)
  set_target_properties(dtypekit_cuda PROPERTIES EXPORT_NAME cuda)
  install(TARGETS dtypekit_cuda EXPORT dtypekit)
endif()
foreach(root IN LISTS DTYPEKIT_INCLUDE_ROOTS)
  install(DIRECTORY ${root}/dtypekit TYPE INCLUDE)
endforeach()

if(DTYPEKIT_BUILD_CLI)
  file(RELATIVE_PATH from_bin /${CMAKE_INSTALL_BINDIR} /${private_dir})
  set_target_properties(dtypekit_cli PROPERTIES EXPORT_NAME cli)
  set_target_properties(dtypekit_schema_tool PROPERTIES EXPORT_NAME schema_tool)
  set_target_properties(dtypekit_cli dtypekit_schema_tool PROPERTIES INSTALL_RPATH $ORIGIN/${from_bin})
  add_dependencies(dtypekit_product dtypekit_cli)
  install(TARGETS dtypekit_cli dtypekit_schema_tool EXPORT dtypekit)
  cmake_path(NORMAL_PATH python_dir)
  dtypekit_install_generator(${python_dir})
endif()
install(DIRECTORY schema notices DESTINATION ${CMAKE_INSTALL_DATADIR}/dtypekit)

# The packages name libraries by generator expression, so they take a second pass.
configure_package_config_file(cmake/dtypekit-config.cmake.in package/dtypekit-config.cmake.in
                              INSTALL_DESTINATION ${package_dir})
file(RELATIVE_PATH pkg_config_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(cmake/dtypekit.pc.in package/dtypekit.pc.in @ONLY)
set(staging ${PROJECT_BINARY_DIR}/package)
foreach(name dtypekit-config.cmake dtypekit.pc)
  file(GENERATE OUTPUT ${staging}/$<CONFIG>/${name} INPUT ${staging}/${name}.in)
endforeach()
write_basic_package_version_file(package/dtypekit-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)

install(EXPORT dtypekit NAMESPACE dtypekit:: FILE dtypekit-targets.cmake DESTINATION ${package_dir})
install(FILES ${staging}/$<CONFIG>/dtypekit-config.cmake ${staging}/dtypekit-config-version.cmake
              cmake/DtypekitGenerate.cmake DESTINATION ${package_dir})
install(FILES ${staging}/$<CONFIG>/dtypekit.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
