add_executable(case_server case_server.c random_plan.c)
set_target_properties(case_server PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
target_link_libraries(case_server PRIVATE tileloom_internals)
