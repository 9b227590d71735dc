// A stand-in for the platform: a chip so small that short tensors need several tiles on each core.
#pragma once

#include <stdint.h>

namespace platform_ascendc {
enum class CoreMemType { UB };

struct PlatformAscendC {
    explicit PlatformAscendC(void*) {}
    uint32_t GetCoreNumAiv() const { return 3; }
    void GetCoreMemSize(CoreMemType, uint64_t& bytes) const { bytes = STANDIN_UB_BYTES; }
};
} // namespace platform_ascendc
