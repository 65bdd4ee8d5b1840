# Compare and Survey, as parts of the checkpoint component.
set(inspecting inspect/candidates.cc inspect/compare.cc inspect/page.cc inspect/reports.cc
               inspect/survey.cc)
target_sources(dtypekit_checkpoint PRIVATE ${inspecting} inspect/trial.cc)
set_source_files_properties(${inspecting} PROPERTIES COMPILE_OPTIONS -O1)

# The survey's page becomes two strings, between which its data goes.
block()
  foreach(file index.html style.css model.js charts.js page.js)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS inspect/page/${file})
    cmake_path(GET file STEM stem)
    file(READ inspect/page/${file} ${stem})
  endforeach()
  string(REGEX MATCH "^(.*)@data@(.*)$" whole "${index}")
  string(CONFIGURE "${CMAKE_MATCH_1}" before @ONLY)
  string(CONFIGURE "${CMAKE_MATCH_2}" after @ONLY)
  configure_file(inspect/page/checkpoint_page.hpp.in checkpoint_page.hpp @ONLY)
endblock()
set_source_files_properties(inspect/page.cc PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
