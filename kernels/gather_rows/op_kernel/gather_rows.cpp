// Copies the rows that the indices name. A row is so many bytes, whatever its type;
// an index has to be read as what it is.
#include "kernel_operator.h"
#include "gather_rows_tiling.h"

using namespace AscendC;

template <typename Index>
class GatherRowsKernel {
public:
    __aicore__ inline GatherRowsKernel(
        GM_ADDR x, GM_ADDR indices, GM_ADDR y, const GatherRowsTiling& tiling, TPipe& pipe)
        : tiling_(tiling)
    {
        x_.SetGlobalBuffer(x);
        indices_.SetGlobalBuffer(reinterpret_cast<__gm__ Index*>(indices));
        y_.SetGlobalBuffer(y);
        pipe.InitBuffer(queue_, 2, tiling.tileBytes);
    }

    // The cores take turns, tile by tile.
    __aicore__ inline void Process()
    {
        const uint64_t tilesPerRow = (tiling_.rowBytes + tiling_.tileBytes - 1) / tiling_.tileBytes;
        for (uint64_t tile = GetBlockIdx(); tile < tiling_.picks * tilesPerRow; tile += GetBlockNum()) {
            const uint64_t pick = tile / tilesPerRow;
            const uint64_t start = tile % tilesPerRow * tiling_.tileBytes;
            const uint64_t left = tiling_.rowBytes - start;
            const uint32_t bytes = left < tiling_.tileBytes ? static_cast<uint32_t>(left) : tiling_.tileBytes;
            Move(Row(pick) * tiling_.rowBytes + start, pick * tiling_.rowBytes + start, bytes);
        }
    }

private:
    __aicore__ inline uint64_t Row(uint64_t pick)
    {
        const Index index = indices_.GetValue(pick);
        const uint64_t row = index < 0 ? 0 : static_cast<uint64_t>(index);
        return row < tiling_.rows ? row : tiling_.rows - 1;
    }

    __aicore__ inline void Move(uint64_t from, uint64_t to, uint32_t bytes)
    {
        const DataCopyExtParams copy{1, bytes, 0, 0, 0};
        LocalTensor<uint8_t> tile = queue_.AllocTensor<uint8_t>();
        DataCopyPad(tile, x_[from], copy, DataCopyPadExtParams<uint8_t>{false, 0, 0, 0});
        queue_.EnQue(tile);

        tile = queue_.DeQue<uint8_t>();
        DataCopyPad(y_[to], tile, copy);
        queue_.FreeTensor(tile);
    }

    const GatherRowsTiling& tiling_;
    GlobalTensor<uint8_t> x_;
    GlobalTensor<Index> indices_;
    GlobalTensor<uint8_t> y_;
    TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue_;
};

extern "C" __global__ __aicore__ void gather_rows(
    GM_ADDR x, GM_ADDR indices, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(GatherRowsTiling);
    GET_TILING_DATA(tilingData, tiling);
    TPipe pipe;
    GatherRowsKernel<DTYPE_INDICES> kernel(x, indices, y, tilingData, pipe);
    kernel.Process();
}
