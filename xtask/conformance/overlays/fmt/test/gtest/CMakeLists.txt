# Stands in for fmt's copy of GoogleTest.
set(test ${PROJECT_SOURCE_DIR}/googletest/googletest)
set(mock ${PROJECT_SOURCE_DIR}/googletest/googlemock)
add_library(gtest STATIC ${test}/src/gtest-all.cc ${mock}/src/gmock-all.cc)
target_include_directories(gtest SYSTEM PUBLIC ${test}/include ${mock}/include PRIVATE ${test} ${mock})
