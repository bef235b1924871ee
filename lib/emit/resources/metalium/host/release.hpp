// What differs between Metalium 0.59 and the current API, in which every device is a mesh.
#pragma once

#if __has_include(<tt-metalium/tensor_accessor_args.hpp>)
#define TILELOOM_CURRENT_METALIUM 1
#else
#define TILELOOM_CURRENT_METALIUM 0
#endif
