#ifndef ROW_REVERSE_TILING_H
#define ROW_REVERSE_TILING_H

#include <cstdint>

struct RowReverseTiling {
    uint64_t rows;
    uint64_t rowLength;  // in elements
    uint32_t tileLength; // in elements; a multiple of 32 bytes
};

#endif
