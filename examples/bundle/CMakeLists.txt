# In a project of your own, these lines follow find_package(heddle 0.1 REQUIRED).
add_executable(heddle-example-bundle main.c)
target_link_libraries(heddle-example-bundle PRIVATE heddle::static)
heddle_add_kernels(heddle-example-bundle kernels.c)
