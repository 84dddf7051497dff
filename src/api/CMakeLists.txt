set(generated_include ${CMAKE_CURRENT_BINARY_DIR}/include)
set(op_table ${PROJECT_SOURCE_DIR}/src/ops/table.inc)
set(ufuncs_header ${generated_include}/numfuse/ufuncs.h)
include(${PROJECT_SOURCE_DIR}/cmake/ufuncs.cmake)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${op_table})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.h)
add_library(numfuse SHARED ${sources})
add_library(numfuse::numfuse ALIAS numfuse)
target_sources(numfuse PUBLIC
    FILE_SET HEADERS BASE_DIRS ${PROJECT_SOURCE_DIR}/include ${generated_include} FILES ${headers} ${ufuncs_header})
target_compile_features(numfuse PUBLIC cxx_std_20)
target_compile_options(numfuse PRIVATE ${numfuse_warnings})
target_link_libraries(numfuse PRIVATE numfuse_nn)
if(numfuse_precompiled)
    target_precompile_headers(numfuse PRIVATE <complex> ${numfuse_precompiled})
endif()
target_link_options(numfuse PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(numfuse PROPERTIES
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# Its threads never end, so its code must stay when a plugin that uses it is unloaded.
target_link_options(numfuse PRIVATE LINKER:-z,nodelete)

if(NUMFUSE_INSTALL)
    include(GNUInstallDirs)
    include(CMakePackageConfigHelpers)
    set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/numfuse)
    write_basic_package_version_file(numfuse-config-version.cmake COMPATIBILITY SameMinorVersion)
    set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME library)
    install(TARGETS numfuse EXPORT numfuse FILE_SET HEADERS)
    install(EXPORT numfuse NAMESPACE numfuse:: FILE numfuse-config.cmake DESTINATION ${package_dir})
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/numfuse-config-version.cmake DESTINATION ${package_dir})
endif()
