/* result-names.h: the names of result codes. Each returns NULL for a code that we do not know. */
#pragma once
#include "base/common.h"

const char *cuda_result_name(int32_t result);
const char *hip_result_name(int32_t result);
const char *opencl_result_name(int32_t result);
const char *mpi_result_name(int32_t result);
