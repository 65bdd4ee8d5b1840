cmake_minimum_required(VERSION 3.18...3.31)
project(runtime CXX)

# Written by: dtypekit generate --schema rt.yaml --standalone --prune --out generated
add_subdirectory(generated)

add_executable(runtime main.cc matvec.cc)
target_include_directories(runtime PRIVATE .)  # Highway includes matvec.cc once for each target
target_link_libraries(runtime PRIVATE rt::dtypes)
