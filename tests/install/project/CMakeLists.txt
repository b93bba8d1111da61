cmake_minimum_required(VERSION 3.25)
project(outside LANGUAGES C)

if(REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(heddle GIT_REPOSITORY "${REPOSITORY}" GIT_TAG main)
  FetchContent_MakeAvailable(heddle)
else()
  find_package(heddle 0.1 REQUIRED)
endif()

add_executable(shared main.c)
target_link_libraries(shared PRIVATE heddle::heddle)
heddle_add_kernels(shared scale.c INCLUDE_DIRECTORIES include DEFINES OFFSET=1)

add_executable(static main.c)
target_link_libraries(static PRIVATE heddle::static)
heddle_add_kernels(static scale.c INCLUDE_DIRECTORIES include DEFINES OFFSET=2 ARCHS x86-64-v2 OPTIONS -O1)
heddle_add_kernels(static scale.c EMIT bundle INCLUDE_DIRECTORIES include DEFINES OFFSET=3 ARCHS x86-64-v2)

add_executable(sort-shared EXCLUDE_FROM_ALL sort.c)
target_link_libraries(sort-shared PRIVATE heddle::algorithms)
add_executable(sort-static EXCLUDE_FROM_ALL sort.c)
target_link_libraries(sort-static PRIVATE heddle::algorithms-static)
