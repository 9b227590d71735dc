#ifndef BIT_FLIP_TILING_H
#define BIT_FLIP_TILING_H

#include <cstdint>

struct BitFlipTiling {
    uint64_t bytes;     // of the whole tensor
    uint32_t tileBytes; // a multiple of 32
};

#endif
