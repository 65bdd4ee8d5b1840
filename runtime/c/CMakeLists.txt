dtypekit_add_component(c SOURCES casts.cc convert.cc dtypes.cc engines.cc library.cc quantize.cc)

# A copy without .git may lie inside another repository, whose commit would mislead.
set(git_hash unknown)
if(EXISTS ${PROJECT_SOURCE_DIR}/.git)
  execute_process(COMMAND git rev-parse HEAD --absolute-git-dir
                  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE lines ERROR_QUIET)
  if(lines MATCHES "^([0-9a-f]+)\n([^\n]+)")
    set(git_hash ${CMAKE_MATCH_1})
    set(reflog ${CMAKE_MATCH_2}/logs/HEAD) # grows whenever HEAD moves
    if(EXISTS ${reflog})
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${reflog})
    endif()
  endif()
endif()
set_property(SOURCE library.cc PROPERTY COMPILE_DEFINITIONS
  DTYPEKIT_MAJOR=${PROJECT_VERSION_MAJOR} DTYPEKIT_MINOR=${PROJECT_VERSION_MINOR}
  DTYPEKIT_PATCH=${PROJECT_VERSION_PATCH} DTYPEKIT_GIT_HASH="${git_hash}"
  DTYPEKIT_HAS_CUDA=$<TARGET_EXISTS:dtypekit_cuda>)
