// A stand-in for the Ascend C calls that the sample kernels use. It runs on the host, one core after another.
// A call that would overrun a buffer or misuse a queue on an NPU throws a C string.
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

#include <type_traits>

#define __global__
#define __aicore__
#define __gm__
#define GM_ADDR uint8_t*
#define KERNEL_TASK_TYPE_DEFAULT(type)
#define REGISTER_TILING_DEFAULT(Struct) using RegisteredTiling = Struct
#define GET_TILING_DATA(name, address) const RegisteredTiling name = *reinterpret_cast<RegisteredTiling*>(address)

enum pipe_t { PIPE_V, PIPE_ALL };

namespace standin {
struct Region {
    uint8_t* start;
    uint64_t bytes;
};

inline int64_t core, cores;
inline const Region* tensors; // in global memory; ends with a null start

inline void Require(bool holds, const char* fault)
{
    if (!holds) {
        throw fault;
    }
}

inline void RequireInsideTensor(const void* address, uint64_t bytes)
{
    auto* first = static_cast<const uint8_t*>(address);
    for (const Region* tensor = tensors; tensor->start != nullptr; ++tensor) {
        if (first >= tensor->start && first + bytes <= tensor->start + tensor->bytes) {
            return;
        }
    }
    throw "an access outside every tensor in global memory";
}

// A finite 16-bit float with the given number of fraction bits.
template <int Fraction>
struct Float16 {
    static constexpr int LEAST = 2 - (1 << (14 - Fraction)); // the exponent of the least normal number
    uint16_t bits;

    Float16() = default;

    explicit Float16(float value) // to nearest, ties to even
    {
        const int exponent = fabs(value) < ldexp(1.0, LEAST) ? LEAST : ilogbf(value);
        const int steps = static_cast<int>(nearbyint(ldexp(fabs(value), Fraction - exponent)));
        bits = (signbit(value) ? 0x8000 : 0) | (((exponent - LEAST) << Fraction) + steps);
    }

    explicit operator float() const
    {
        const int binade = (bits & 0x7fff) >> Fraction;
        const int steps = (bits & ((1 << Fraction) - 1)) + (binade ? 1 << Fraction : 0);
        return (bits >> 15 ? -1 : 1) * ldexp(steps, LEAST + (binade ? binade - 1 : 0) - Fraction);
    }
};
} // namespace standin

using half = standin::Float16<10>;
using bfloat16_t = standin::Float16<7>;

namespace AscendC {
enum class TPosition { VECIN, VECOUT, VECCALC };
enum class RoundMode { CAST_NONE, CAST_RINT };

inline int64_t GetBlockIdx() { return standin::core; }
inline int64_t GetBlockNum() { return standin::cores; }
template <pipe_t> void PipeBarrier() {}

template <typename T>
struct GlobalTensor {
    T* data = nullptr;

    void SetGlobalBuffer(T* address) { data = address; }
    GlobalTensor operator[](uint64_t offset) const { return {data + offset}; }

    T GetValue(uint64_t offset) const
    {
        standin::RequireInsideTensor(data + offset, sizeof(T));
        return data[offset];
    }
};

template <typename T>
struct LocalTensor {
    standin::Region buffer;

    T* First(uint64_t bytes) const
    {
        standin::Require(bytes <= buffer.bytes, "an access past the end of a local tensor");
        return reinterpret_cast<T*>(buffer.start);
    }

    T GetValue(uint32_t index) const { return First((index + 1ull) * sizeof(T))[index]; }
    void SetValue(uint32_t index, T value) const { First((index + 1ull) * sizeof(T))[index] = value; }
    template <typename U> LocalTensor<U> ReinterpretCast() const { return {buffer}; }
};

// With nothing running side by side, a queue never needs more than one buffer.
template <TPosition, TPosition, int>
struct TQueBind {
    standin::Region buffer{};
    enum State { FREE, HELD, QUEUED } state = FREE;

    template <typename T> LocalTensor<T> AllocTensor() { return {Step(FREE, HELD)}; }
    template <typename T> void EnQue(const LocalTensor<T>&) { Step(HELD, QUEUED); }
    template <typename T> LocalTensor<T> DeQue() { return {Step(QUEUED, HELD)}; }
    template <typename T> void FreeTensor(LocalTensor<T>&) { Step(HELD, FREE); }

    standin::Region Step(State from, State to)
    {
        standin::Require(state == from, "queue calls out of order");
        state = to;
        return buffer;
    }
};

template <TPosition Position, int Depth>
using TQue = TQueBind<Position, Position, Depth>;

template <TPosition>
struct TBuf {
    standin::Region buffer{};

    template <typename T> LocalTensor<T> Get() { return {buffer}; }
};

class TPipe {
public:
    TPipe() { memset(memory_, 0xA5, sizeof memory_); }
    template <typename Buffer> void InitBuffer(Buffer& buffer, uint32_t bytes) { InitBuffer(buffer, 1, bytes); }

    template <typename Queue>
    void InitBuffer(Queue& queue, uint8_t count, uint32_t bytes)
    {
        bytes = (bytes + 31) / 32 * 32;
        standin::Require(used_ + count * bytes <= sizeof memory_, "the unified buffer is full");
        queue.buffer = {memory_ + used_, bytes};
        used_ += count * bytes;
    }

private:
    alignas(32) uint8_t memory_[STANDIN_UB_BYTES];
    uint64_t used_ = 0;
};

struct DataCopyExtParams {
    uint16_t blockCount;
    uint32_t blockLen, srcStride, dstStride, rsv;

    template <typename T>
    uint32_t Bytes() const
    {
        standin::Require(blockCount == 1, "the stand-in copies one block only");
        standin::Require(blockLen > 0 && blockLen % sizeof(T) == 0, "a copy of nothing, or of part of an element");
        return blockLen;
    }
};

template <typename T>
struct DataCopyPadExtParams {
    bool isPad;
    uint8_t leftPadding, rightPadding;
    T paddingValue;
};

template <typename T>
void DataCopyPad(const LocalTensor<T>& to, const GlobalTensor<T>& from, const DataCopyExtParams& copy,
                 const DataCopyPadExtParams<T>&)
{
    standin::RequireInsideTensor(from.data, copy.Bytes<T>());
    memcpy(to.First(copy.blockLen), from.data, copy.blockLen);
}

template <typename T>
void DataCopyPad(const GlobalTensor<T>& to, const LocalTensor<T>& from, const DataCopyExtParams& copy)
{
    standin::RequireInsideTensor(to.data, copy.Bytes<T>());
    memcpy(to.data, from.First(copy.blockLen), copy.blockLen);
}

template <typename T>
void Not(const LocalTensor<T>& to, const LocalTensor<T>& from, int32_t count)
{
    static_assert(std::is_integral_v<T> && sizeof(T) == 2, "ascend910b inverts 16-bit integers only");
    for (int32_t i = 0; i < count; ++i) {
        to.SetValue(i, ~from.GetValue(i));
    }
}

template <typename T>
void Muls(const LocalTensor<T>& to, const LocalTensor<T>& from, const T& factor, int32_t count)
{
    for (int32_t i = 0; i < count; ++i) {
        to.SetValue(i, from.GetValue(i) * factor);
    }
}

template <typename T>
void Add(const LocalTensor<T>& to, const LocalTensor<T>& left, const LocalTensor<T>& right, int32_t count)
{
    for (int32_t i = 0; i < count; ++i) {
        to.SetValue(i, left.GetValue(i) + right.GetValue(i));
    }
}

template <typename To, typename From>
void Cast(const LocalTensor<To>& to, const LocalTensor<From>& from, RoundMode mode, uint32_t count)
{
    standin::Require((mode == RoundMode::CAST_NONE) == (sizeof(To) > sizeof(From)), "the wrong rounding mode");
    for (uint32_t i = 0; i < count; ++i) {
        to.SetValue(i, static_cast<To>(from.GetValue(i)));
    }
}
} // namespace AscendC
