// y = ~x. The tensor is moved in words of DTYPE_X, so the two binaries differ and no tool can prove a fold from this
// file. It holds all the same: lengths arrive in bytes, and inverting a word inverts both of its halves.
#include "kernel_operator.h"
#include "bit_flip_tiling.h"

using namespace AscendC;

template <typename Word>
class BitFlipKernel {
public:
    __aicore__ inline BitFlipKernel(GM_ADDR x, GM_ADDR y, const BitFlipTiling& tiling, TPipe& pipe)
        : x_(x), y_(y), tiling_(tiling)
    {
        pipe.InitBuffer(in_, 2, tiling.tileBytes);
        pipe.InitBuffer(out_, 2, tiling.tileBytes);
    }

    // The cores take turns, tile by tile.
    __aicore__ inline void Process()
    {
        const uint64_t tileBytes = tiling_.tileBytes;
        for (uint64_t start = GetBlockIdx() * tileBytes; start < tiling_.bytes; start += GetBlockNum() * tileBytes) {
            const uint64_t left = tiling_.bytes - start;
            if (left >= tileBytes) {
                Flip<Word>(start, tiling_.tileBytes);
            } else {
                Flip<int16_t>(start, static_cast<uint32_t>(left)); // an int16 tensor may end in half a word
            }
        }
    }

private:
    template <typename T>
    __aicore__ inline void Flip(uint64_t start, uint32_t bytes)
    {
        GlobalTensor<T> x;
        GlobalTensor<T> y;
        x.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x_ + start));
        y.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y_ + start));
        const DataCopyExtParams copy{1, bytes, 0, 0, 0};

        LocalTensor<T> source = in_.AllocTensor<T>();
        DataCopyPad(source, x, copy, DataCopyPadExtParams<T>{false, 0, 0, 0});
        in_.EnQue(source);

        source = in_.DeQue<T>();
        LocalTensor<T> result = out_.AllocTensor<T>();
        // The vector unit inverts 16-bit lanes only.
        Not(result.template ReinterpretCast<int16_t>(), source.template ReinterpretCast<int16_t>(),
            static_cast<int32_t>(bytes / sizeof(int16_t)));
        out_.EnQue(result);
        in_.FreeTensor(source);

        result = out_.DeQue<T>();
        DataCopyPad(y, result, copy);
        out_.FreeTensor(result);
    }

    GM_ADDR x_;
    GM_ADDR y_;
    const BitFlipTiling& tiling_;
    TQue<TPosition::VECIN, 1> in_;
    TQue<TPosition::VECOUT, 1> out_;
};

extern "C" __global__ __aicore__ void bit_flip(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(BitFlipTiling);
    GET_TILING_DATA(tilingData, tiling);
    TPipe pipe;
    BitFlipKernel<DTYPE_X> kernel(x, y, tilingData, pipe);
    kernel.Process();
}
