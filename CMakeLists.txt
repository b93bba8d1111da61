cmake_minimum_required(VERSION 3.25)
project(heddle VERSION 0.1.0 DESCRIPTION "Kernels in plain C, compiled at run time" LANGUAGES C)

option(HEDDLE_WERROR "Treat warnings as errors" OFF)
option(HEDDLE_TESTS "Build the tests" OFF)
option(HEDDLE_BENCH "Build the benchmark" OFF)
option(HEDDLE_INSTALL "Make the rules to install Heddle" ${PROJECT_IS_TOP_LEVEL})
set(HEDDLE_SANITIZE "" CACHE STRING "Sanitizers for the library and its clients, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

include(GNUInstallDirs)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF) # the static library is made of machine code
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

if(HEDDLE_SANITIZE)
  add_compile_options(-fsanitize=${HEDDLE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${HEDDLE_SANITIZE})
endif()

# Link this privately to get the project's warnings and its internal include paths.
add_library(heddle-strict INTERFACE)
target_include_directories(heddle-strict INTERFACE include src)
target_compile_definitions(heddle-strict INTERFACE _GNU_SOURCE)
target_compile_options(heddle-strict INTERFACE
  -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla -Wformat=2
  -Wwrite-strings -Wundef $<$<BOOL:${HEDDLE_WERROR}>:-Werror>)

add_subdirectory(src/base)
add_subdirectory(src/format)
add_subdirectory(src/driver)
add_subdirectory(src/runtime)
add_subdirectory(src/compiler)
add_subdirectory(src/cli)
include(cmake/static_library.cmake)

# What find_package gives, for a project that has this one as a subdirectory.
add_executable(heddle::cli ALIAS heddle-cli)
add_executable(heddle::compiler ALIAS heddle-compiler)
include(cmake/heddle-kernels.cmake)

if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(examples)
else()
  add_dependencies(heddle heddle-compiler)
endif()
if(HEDDLE_INSTALL AND NOT HEDDLE_SANITIZE)
  include(cmake/install.cmake)
endif()
if(HEDDLE_BENCH)
  add_subdirectory(bench)
endif()
if(HEDDLE_TESTS)
  enable_testing()
  configure_file(tests/prepare.cmake.in tests/prepare.cmake @ONLY)
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${PROJECT_BINARY_DIR}/tests/prepare.cmake")
  add_subdirectory(tests)
  add_subdirectory(tests/host)
  add_subdirectory(tests/cuda)
  add_subdirectory(tests/install)
endif()
