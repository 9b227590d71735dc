// y = x + alpha * other, computed in float32. float16 and bfloat16 have one width and give the same bits different
// values, so each type needs its own binary.
#include "kernel_operator.h"
#include "scaled_add_tiling.h"

using namespace AscendC;

template <typename T>
class ScaledAddKernel {
    static constexpr bool NARROW = sizeof(T) < sizeof(float);

public:
    __aicore__ inline ScaledAddKernel(GM_ADDR x, GM_ADDR other, GM_ADDR y, const ScaledAddTiling& tiling, TPipe& pipe)
        : tiling_(tiling)
    {
        x_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(x));
        other_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(other));
        y_.SetGlobalBuffer(reinterpret_cast<__gm__ T*>(y));
        pipe.InitBuffer(inX_, 2, tiling.tileLength * sizeof(T));
        pipe.InitBuffer(inOther_, 2, tiling.tileLength * sizeof(T));
        pipe.InitBuffer(out_, 2, tiling.tileLength * sizeof(T));
        if constexpr (NARROW) {
            pipe.InitBuffer(wideX_, tiling.tileLength * sizeof(float));
            pipe.InitBuffer(wideOther_, tiling.tileLength * sizeof(float));
        }
    }

    // The cores take turns, tile by tile.
    __aicore__ inline void Process()
    {
        const uint64_t tile = tiling_.tileLength;
        for (uint64_t start = GetBlockIdx() * tile; start < tiling_.length; start += GetBlockNum() * tile) {
            const uint64_t left = tiling_.length - start;
            const uint32_t length = static_cast<uint32_t>(left < tile ? left : tile);
            const DataCopyExtParams copy{1, static_cast<uint32_t>(length * sizeof(T)), 0, 0, 0};
            CopyIn(inX_, x_[start], copy);
            CopyIn(inOther_, other_[start], copy);
            Compute(length);
            LocalTensor<T> result = out_.DeQue<T>();
            DataCopyPad(y_[start], result, copy);
            out_.FreeTensor(result);
        }
    }

private:
    __aicore__ inline void CopyIn(
        TQue<TPosition::VECIN, 1>& queue, const GlobalTensor<T>& source, const DataCopyExtParams& copy)
    {
        LocalTensor<T> tile = queue.AllocTensor<T>();
        DataCopyPad(tile, source, copy, DataCopyPadExtParams<T>());
        queue.EnQue(tile);
    }

    __aicore__ inline void Compute(uint32_t length)
    {
        LocalTensor<T> x = inX_.DeQue<T>();
        LocalTensor<T> other = inOther_.DeQue<T>();
        LocalTensor<T> result = out_.AllocTensor<T>();
        if constexpr (NARROW) {
            LocalTensor<float> wideX = wideX_.Get<float>();
            LocalTensor<float> wideOther = wideOther_.Get<float>();
            Cast(wideX, x, RoundMode::CAST_NONE, length);
            Cast(wideOther, other, RoundMode::CAST_NONE, length);
            PipeBarrier<PIPE_V>();
            AddScaled(wideX, wideX, wideOther, length);
            Cast(result, wideX, RoundMode::CAST_RINT, length);
            PipeBarrier<PIPE_V>();
        } else {
            AddScaled(result, x, other, length);
        }
        out_.EnQue(result);
        inX_.FreeTensor(x);
        inOther_.FreeTensor(other);
    }

    // Overwrites `other`.
    __aicore__ inline void AddScaled(
        const LocalTensor<float>& sum, const LocalTensor<float>& x, const LocalTensor<float>& other, int32_t length)
    {
        Muls(other, other, tiling_.alpha, length);
        PipeBarrier<PIPE_V>();
        Add(sum, x, other, length);
        PipeBarrier<PIPE_V>();
    }

    const ScaledAddTiling& tiling_;
    GlobalTensor<T> x_;
    GlobalTensor<T> other_;
    GlobalTensor<T> y_;
    TQue<TPosition::VECIN, 1> inX_;
    TQue<TPosition::VECIN, 1> inOther_;
    TQue<TPosition::VECOUT, 1> out_;
    TBuf<TPosition::VECCALC> wideX_;
    TBuf<TPosition::VECCALC> wideOther_;
};

extern "C" __global__ __aicore__ void scaled_add(GM_ADDR x, GM_ADDR other, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
    REGISTER_TILING_DEFAULT(ScaledAddTiling);
    GET_TILING_DATA(tilingData, tiling);
    TPipe pipe;
    ScaledAddKernel<DTYPE_X> kernel(x, other, y, tilingData, pipe);
    kernel.Process();
}
