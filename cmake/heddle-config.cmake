# What find_package(heddle) reads. It gives heddle::heddle, heddle::static, heddle::algorithms,
# heddle::algorithms-static, heddle::cli, heddle::compiler and heddle_add_kernels().
include("${CMAKE_CURRENT_LIST_DIR}/heddle-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/heddle-kernels.cmake")
