// Reverses each row. Elements are only moved, so the kernel asks for nothing but their size.
#include "kernel_operator.h"
#include "row_reverse_tiling.h"

using namespace AscendC;

template <uint32_t Bytes> struct Unsigned;
template <> struct Unsigned<1> { using Type = uint8_t; };
template <> struct Unsigned<2> { using Type = uint16_t; };
template <> struct Unsigned<4> { using Type = uint32_t; };
template <> struct Unsigned<8> { using Type = uint64_t; };

template <uint32_t Bytes>
class RowReverseKernel {
    using Word = typename Unsigned<Bytes>::Type;

public:
    __aicore__ inline RowReverseKernel(GM_ADDR x, GM_ADDR y, const RowReverseTiling& tiling, TPipe& pipe)
        : tiling_(tiling)
    {
        x_.SetGlobalBuffer(reinterpret_cast<__gm__ Word*>(x));
        y_.SetGlobalBuffer(reinterpret_cast<__gm__ Word*>(y));
        pipe.InitBuffer(in_, 2, tiling.tileLength * Bytes);
        pipe.InitBuffer(out_, 2, tiling.tileLength * Bytes);
    }

    // The cores take turns, tile by tile. A tile lands at the mirror image of its place in the row.
    __aicore__ inline void Process()
    {
        const uint64_t tilesPerRow = (tiling_.rowLength + tiling_.tileLength - 1) / tiling_.tileLength;
        for (uint64_t tile = GetBlockIdx(); tile < tiling_.rows * tilesPerRow; tile += GetBlockNum()) {
            const uint64_t row = tile / tilesPerRow * tiling_.rowLength;
            const uint64_t start = tile % tilesPerRow * tiling_.tileLength;
            const uint64_t left = tiling_.rowLength - start;
            const uint32_t length = left < tiling_.tileLength ? static_cast<uint32_t>(left) : tiling_.tileLength;
            Reverse(row + start, row + left - length, length);
        }
    }

private:
    __aicore__ inline void Reverse(uint64_t from, uint64_t to, uint32_t length)
    {
        const DataCopyExtParams copy{1, length * Bytes, 0, 0, 0};
        LocalTensor<Word> source = in_.AllocTensor<Word>();
        DataCopyPad(source, x_[from], copy, DataCopyPadExtParams<Word>{false, 0, 0, 0});
        in_.EnQue(source);

        // The queues order the copies against the vector unit only, and this loop runs on the scalar unit.
        source = in_.DeQue<Word>();
        LocalTensor<Word> result = out_.AllocTensor<Word>();
        PipeBarrier<PIPE_ALL>();
        for (uint32_t i = 0; i < length; ++i) {
            result.SetValue(i, source.GetValue(length - 1 - i));
        }
        PipeBarrier<PIPE_ALL>();
        out_.EnQue(result);
        in_.FreeTensor(source);

        result = out_.DeQue<Word>();
        DataCopyPad(y_[to], result, copy);
        out_.FreeTensor(result);
    }

    const RowReverseTiling& tiling_;
    GlobalTensor<Word> x_;
    GlobalTensor<Word> y_;
    TQue<TPosition::VECIN, 1> in_;
    TQue<TPosition::VECOUT, 1> out_;
};

extern "C" __global__ __aicore__ void row_reverse(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(RowReverseTiling);
    GET_TILING_DATA(tilingData, tiling);
    TPipe pipe;
    RowReverseKernel<sizeof(DTYPE_X)> kernel(x, y, tilingData, pipe);
    kernel.Process();
}
