# share/java/dtypekit.jar, with its JNI library inside, and beside it the POM and Javadoc.

option(DTYPEKIT_BUILD_JAVA "Build the jar, if a JDK is found" ${PROJECT_IS_TOP_LEVEL})
if(NOT DTYPEKIT_BUILD_JAVA OR CMAKE_CROSSCOMPILING)
  return()
endif()

find_package(Java 17 QUIET COMPONENTS Development)
if(Java_FOUND)
  # FindJNI does not look beside the compiler.
  file(REAL_PATH ${Java_JAVAC_EXECUTABLE} javac)
  cmake_path(SET JAVA_HOME NORMALIZE ${javac}/../..)
  find_package(JNI QUIET COMPONENTS JVM)
endif()
if(NOT JNI_FOUND)
  message(STATUS "dtypekit: the jar needs a JDK, version 17 or later")
  return()
endif()

set(contents ${CMAKE_CURRENT_BINARY_DIR}/contents)
set(native ${contents}/org/dtypekit/native)
set(output ${PROJECT_BINARY_DIR}/share/java)

add_library(dtypekit_jni MODULE native/jni.cc native/byte_order.cc native/memory.cc
                                native/objects.cc native/quantize.cc)
target_link_libraries(dtypekit_jni PRIVATE dtypekit_internal dtypekit::static JNI::JNI)
target_link_options(dtypekit_jni PRIVATE LINKER:--gc-sections,--exclude-libs,ALL,-z,nodelete
                                         $<$<CONFIG:Release>:-s>)
set_target_properties(dtypekit_jni PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN
                                              LIBRARY_OUTPUT_DIRECTORY $<1:${native}>)

set(libraries $<TARGET_FILE_NAME:dtypekit_jni>)
set(copy_libraries)
foreach(dependency hwy::hwy yaml-cpp::yaml-cpp)
  get_target_property(type ${dependency} TYPE)
  if(type STREQUAL SHARED_LIBRARY)
    set(name $<TARGET_SONAME_FILE_NAME:${dependency}>)
    string(APPEND libraries " ${name}")
    list(APPEND copy_libraries COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:${dependency}> ${native}/${name})
  endif()
endforeach()
file(GENERATE OUTPUT ${native}/index.properties CONTENT
     "platform=${CMAKE_SYSTEM_NAME} ${CMAKE_SYSTEM_PROCESSOR}\nlibraries=${libraries}\n")
set(pom ${contents}/META-INF/maven/org.dtypekit/dtypekit/pom.xml)
configure_file(pom.xml.in ${pom} @ONLY)
configure_file(manifest.in manifest @ONLY)
file(GLOB notices CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/notices/*)

file(GLOB sources CONFIGURE_DEPENDS org/dtypekit/*.java ${PROJECT_SOURCE_DIR}/generated/java/org/dtypekit/*.java)
add_custom_command(OUTPUT ${output}/dtypekit.jar
  ${copy_libraries}
  COMMAND ${CMAKE_COMMAND} -E rm -rf classes
  COMMAND ${Java_JAVAC_EXECUTABLE} --release 17 -encoding UTF-8 -Xlint:all
          $<$<BOOL:${DTYPEKIT_WERROR}>:-Werror> -d classes ${sources}
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${contents} classes
  COMMAND ${CMAKE_COMMAND} -E copy_directory ${PROJECT_SOURCE_DIR}/notices classes/META-INF/notices
  COMMAND ${Java_JAR_EXECUTABLE} --create --file ${output}/dtypekit.jar --manifest manifest -C classes .
  DEPENDS dtypekit_jni ${sources} ${notices} ${pom} ${native}/index.properties ${CMAKE_CURRENT_BINARY_DIR}/manifest
  COMMENT "Building dtypekit.jar" COMMAND_EXPAND_LISTS VERBATIM)
add_custom_command(OUTPUT ${output}/dtypekit-javadoc.jar ${output}/dtypekit.pom
  COMMAND ${CMAKE_COMMAND} -E rm -rf javadoc
  COMMAND ${Java_JAVADOC_EXECUTABLE} -quiet -notimestamp -encoding UTF-8 -Xdoclint:all,-missing -d javadoc ${sources}
  COMMAND ${Java_JAR_EXECUTABLE} --create --file ${output}/dtypekit-javadoc.jar -C javadoc .
  COMMAND ${CMAKE_COMMAND} -E copy ${pom} ${output}/dtypekit.pom
  DEPENDS ${output}/dtypekit.jar COMMENT "Building dtypekit-javadoc.jar" VERBATIM)
file(MAKE_DIRECTORY ${output})

set(products ${output}/dtypekit.jar ${output}/dtypekit-javadoc.jar ${output}/dtypekit.pom)
add_custom_target(dtypekit_java ALL DEPENDS ${products})
add_dependencies(dtypekit_product dtypekit_java)
if(DTYPEKIT_INSTALL)
  install(FILES ${products} DESTINATION ${CMAKE_INSTALL_DATADIR}/java)
endif()
