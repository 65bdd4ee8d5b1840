# What the wheel holds, relative to site-packages.

install(FILES ${sources} DESTINATION dtypekit)
install(FILES _dtypekit_commands.py DESTINATION .)
dtypekit_install_generator(.)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/schema ${PROJECT_SOURCE_DIR}/notices DESTINATION dtypekit)

set_target_properties(dtypekit_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
set_target_properties(dtypekit_cli dtypekit_schema_tool PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
install(TARGETS dtypekit_python DESTINATION dtypekit)
install(TARGETS dtypekit_cli dtypekit_schema_tool DESTINATION dtypekit/bin)
if(TARGET dtypekit_cuda)
  install(FILES $<TARGET_FILE:dtypekit_cuda> DESTINATION dtypekit/lib)
endif()
foreach(dependency hwy::hwy yaml-cpp::yaml-cpp)
  get_target_property(type ${dependency} TYPE)
  if(type STREQUAL SHARED_LIBRARY)
    install(FILES $<TARGET_FILE:${dependency}> DESTINATION dtypekit/lib
            RENAME $<TARGET_SONAME_FILE_NAME:${dependency}>)
  endif()
endforeach()

add_custom_target(dtypekit_wheel_contents)
add_dependencies(dtypekit_wheel_contents dtypekit_python dtypekit_cli dtypekit_schema_tool)
