#ifndef GATHER_ROWS_TILING_H
#define GATHER_ROWS_TILING_H

#include <cstdint>

struct GatherRowsTiling {
    uint64_t rows;      // of x
    uint64_t picks;     // the number of indices
    uint64_t rowBytes;
    uint32_t tileBytes; // a multiple of 32
};

#endif
