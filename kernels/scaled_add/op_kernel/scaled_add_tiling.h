#ifndef SCALED_ADD_TILING_H
#define SCALED_ADD_TILING_H

#include <cstdint>

struct ScaledAddTiling {
    uint64_t length;     // in elements
    uint32_t tileLength; // in elements; a multiple of 32 bytes in every type
    float alpha;
};

#endif
