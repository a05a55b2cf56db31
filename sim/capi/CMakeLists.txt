# Builds the library with cargo, and defines nextthink::static and nextthink::shared. Use it with
# add_subdirectory, or install it for find_package and pkg-config.
cmake_minimum_required(VERSION 3.18)

find_program(NEXTTHINK_CARGO cargo HINTS $ENV{HOME}/.cargo/bin REQUIRED)
execute_process(
    COMMAND ${NEXTTHINK_CARGO} metadata --no-deps --format-version 1
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    OUTPUT_VARIABLE metadata)
if(NOT metadata MATCHES "\"name\":\"nextthink-capi\",\"version\":\"([0-9.]+)")
    message(FATAL_ERROR "cargo cannot read the package in ${CMAKE_CURRENT_SOURCE_DIR}")
endif()
project(nextthink VERSION ${CMAKE_MATCH_1} LANGUAGES C)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
include(cmake/nextthinkTargets.cmake)

set(NEXTTHINK_CARGO_PROFILE release CACHE STRING "The cargo profile")
set(NEXTTHINK_CARGO_TARGET_DIR ${CMAKE_CURRENT_BINARY_DIR}/cargo CACHE PATH "Where cargo builds")
set(NEXTTHINK_CARGO_ARGS --package nextthink-capi CACHE STRING "What cargo builds")

string(REGEX REPLACE "^dev$" debug profile_folder ${NEXTTHINK_CARGO_PROFILE})
nextthink_add_targets(
    ${NEXTTHINK_CARGO_TARGET_DIR}/${profile_folder} ${CMAKE_CURRENT_SOURCE_DIR}/include GLOBAL)
get_target_property(static_library nextthink::static IMPORTED_LOCATION)
get_target_property(shared_library nextthink::shared IMPORTED_LOCATION)

add_custom_target(nextthink_cargo ALL
    COMMAND ${NEXTTHINK_CARGO} build --lib ${NEXTTHINK_CARGO_ARGS}
        --profile ${NEXTTHINK_CARGO_PROFILE} --target-dir ${NEXTTHINK_CARGO_TARGET_DIR}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    BYPRODUCTS ${static_library} ${shared_library}
    USES_TERMINAL VERBATIM)
add_dependencies(nextthink::static nextthink_cargo)
add_dependencies(nextthink::shared nextthink_cargo)

# Installed files find each other by relative paths, so the prefix can be moved.
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/nextthinkConfig.cmake.in nextthinkConfig.cmake @ONLY)
configure_file(cmake/nextthink.pc.in nextthink.pc @ONLY)
write_basic_package_version_file(nextthinkConfigVersion.cmake COMPATIBILITY SameMinorVersion)

install(FILES include/nextthink.h TYPE INCLUDE)
install(FILES ${static_library} ${shared_library} TYPE LIB)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/nextthink.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES
    cmake/nextthinkTargets.cmake
    ${CMAKE_CURRENT_BINARY_DIR}/nextthinkConfig.cmake
    ${CMAKE_CURRENT_BINARY_DIR}/nextthinkConfigVersion.cmake
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/nextthink)
