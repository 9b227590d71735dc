// What CANN's compiler adds to C++, restated so that a stock clang can compile a kernel. The result is never run.
// Each operation that the compiler would supply is an undefined function whose name carries its argument types.
#include <cstddef>
#include <cstdint>
#include <type_traits>

#define __aicore__
#define __host__
#define __host_aicore__
#define __global__
#define __cube__
#define __vector__
#define __mix__(...)
#define __schedmode__(...)
#define __kfc_workspace__
#define __gm__
#define __ubuf__
#define __cbuf__
#define __ca__
#define __cb__
#define __cc__
#define __fbuf__
#define __ssbuf__
#define __biasbuf__
#define __BLOCK_LOCAL__
#define __WORKGROUP_LOCAL__
#define __callee__
#define __simd_callee__
#define __simd_vf__
#define __simt_callee__
#define __simt_vf__
#define __VEC_SCOPE__
#define __no_simd_vf_fusion__
#define __launch_bounds__(...)
#define LAUNCH_BOUND(...)
#define __maxnreg__(...)
#define __local_mem__
#define __simt_gm__
#define __sync_alias__
#define __sync_noalias__
#define __check_sync_alias__
#define __sync_in__
#define __sync_out__
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)
#define __forceinline__ inline
#define __noinline__
#define __align__(n) __attribute__((aligned(n)))

namespace binopt {
void opaque(const char* function);  // the body of a vendor's function that clang cannot compile

template <class V>
using IfNumber = std::enable_if_t<std::is_arithmetic<V>::value || std::is_enum<V>::value, int>;

// A floating-point format that clang lacks. Copying one is plain; every conversion names the format.
template <class Bits, class Format>
struct Real {
    Bits bits;
    Real() = default;
    // binopt reads a call of this with the constant 0 as a store of zero bits, and any other as a conversion.
    template <class V, IfNumber<V> = 0>
    constexpr Real(V value)
        : bits(is_zero(value) ? 0 : __builtin_is_constant_evaluated() && Format::fraction ? encode(+value) : convert(value)) {}
    template <class B, class F>
    Real(Real<B, F>);
    // binopt reads calls of these two as a volatile load and a volatile store.
    template <class R, std::enable_if_t<std::is_same<R, Real>::value, int> = 0>
    Real(const volatile R&);
    template <class = void>
    void operator=(Real) volatile;
    operator float() const;
    operator float() const volatile;
    template <class V> Real& operator+=(V);
    template <class V> Real& operator-=(V);
    template <class V> Real& operator*=(V);
    template <class V> Real& operator/=(V);
    Real operator-() const;

private:
    template <class V>
    static constexpr bool is_zero(V value) { return Format::has_zero && value == V() && __builtin_copysign(1, +value) > 0; }
    template <class V>
    static Bits convert(V);
    // The real bits of a constant that is made at compile time, rounded to the nearest even.
    static constexpr Bits encode(long double value)
    {
        const int sign = value < 0 || (value == 0 && __builtin_copysign(1, value) < 0) ? 0x8000 : 0;
        const int infinity = 0x8000 - (1 << Format::fraction);
        long double units = sign ? -value : value;
        for (int smallest = (1 << (14 - Format::fraction)) - 2 + Format::fraction; smallest > 0; --smallest) {
            units *= 2;
        }
        int exponent = 0;
        for (; units >= 2 << Format::fraction && exponent < infinity; exponent += 1 << Format::fraction) {
            units /= 2;
        }
        const int whole = exponent < infinity ? int(units) : 0;
        const int rounded = exponent + whole + (units - whole > 0.5 || (units - whole == 0.5 && whole % 2));
        return sign | (rounded < infinity ? rounded : infinity);
    }
};
// `fraction` is the bits after the point. A constant of an 8-bit format must be 0: any other fails to compile.
template <int number>
struct Format { static constexpr bool has_zero = true; static constexpr int fraction = number == 0 ? 10 : number == 1 ? 7 : 0; };
struct ExponentOnly { static constexpr bool has_zero = false; static constexpr int fraction = 0; };

template <class T, int count> struct Lanes;
template <class T> struct Lanes<T, 1> { T x; };
template <class T> struct Lanes<T, 2> { T x, y; };
template <class T> struct Lanes<T, 3> { T x, y, z; };
template <class T> struct Lanes<T, 4> { T x, y, z, w; };

// A vector register. It can be made from the result of an intrinsic, which is always declared as a number.
template <class T, int bytes = 256>
struct Register {
    using ActualT = T;
    unsigned char bits[bytes];
    Register() = default;
    Register(int64_t);
};
template <class T>
struct RegisterPair { Register<T> val[2]; };

// An intrinsic that only moves bits sees its pointers and registers by the size of their elements.
template <size_t element, size_t whole> struct Sized;
template <class A, class = void> struct Operand { using Element = void; using Seen = A; };
template <class T> struct Operand<T*, std::void_t<decltype(sizeof(T))>> {
    using Element = std::remove_cv_t<T>;
    using Seen = Sized<sizeof(T), 0>;
};
template <class A> struct Operand<A, std::void_t<typename A::ActualT>> {
    using Element = typename A::ActualT;
    using Seen = Sized<sizeof(Element), sizeof(A)>;
};
// A scalar that is to be spread is converted to the element type, so it is only moved if it has that type already.
template <class Target, class A>
using Spread = std::conditional_t<std::is_same<typename Operand<Target>::Element, A>::value, Sized<sizeof(A), 1>,
                                  std::conditional_t<std::is_class<typename Operand<A>::Seen>::value &&
                                                         !std::is_same<typename Operand<A>::Seen, A>::value,
                                                     typename Operand<A>::Seen, void(Target, A)>>;
template <class... Seen> int64_t intrinsic(...);
template <int> struct Tag {};
}  // namespace binopt

#define BINOPT_INTRINSIC(name) \
    template <class... A> int64_t name(const A&...); \
    template <auto V, auto... W, class... A> int64_t name(const A&...); \
    template <class T, auto V, auto... W, class... A> int64_t name(const A&...);
#define BINOPT_MOVES(name) \
    namespace binopt { struct name; } \
    template <class... A> int64_t name(const A&... a) \
    { return binopt::intrinsic<binopt::name, typename binopt::Operand<A>::Seen...>(&a...); }
#define BINOPT_SPREADS(name) \
    namespace binopt { struct name; } \
    template <class T, class V, class... A> int64_t name(const T& target, const V& value, const A&... a) \
    { return binopt::intrinsic<binopt::name, typename binopt::Operand<T>::Seen, binopt::Spread<T, V>, A...>(&target, &value, &a...); }

// Kernels call these directly, and the headers never do.
BINOPT_INTRINSIC(__builtin_cce_dcci)
BINOPT_INTRINSIC(__syncthreads)

using half = binopt::Real<uint16_t, binopt::Format<0>>;
using bfloat16_t = binopt::Real<uint16_t, binopt::Format<1>>;
using float16_t = half;
using float32_t = float;
using hifloat8_t = binopt::Real<uint8_t, binopt::Format<2>>;
using float8_e4m3_t = binopt::Real<uint8_t, binopt::Format<3>>;
using float8_e5m2_t = binopt::Real<uint8_t, binopt::Format<4>>;
using float4_e2m1x2_t = binopt::Real<uint8_t, binopt::Format<5>>;
using float4_e1m2x2_t = binopt::Real<uint8_t, binopt::Format<6>>;
using float8_e8m0_t = binopt::Real<uint8_t, binopt::ExponentOnly>;

enum pipe_t { PIPE_S, PIPE_V, PIPE_M, PIPE_MTE1, PIPE_MTE2, PIPE_MTE3, PIPE_ALL, PIPE_MTE4, PIPE_MTE5, PIPE_V2, PIPE_FIX };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };
extern int64_t block_idx, block_num;

template <class A, class B> constexpr std::common_type_t<A, B> binopt_min(A a, B b) { return b < a ? b : a; }
template <class A, class B> constexpr std::common_type_t<A, B> binopt_max(A a, B b) { return a < b ? b : a; }
// Two parameter packs make these the last choice, after any function of the same name that the kernel has.
template <class... A> constexpr auto min(A... a) -> decltype(binopt_min(a...)) { return binopt_min(a...); }
template <class... A> constexpr auto max(A... a) -> decltype(binopt_max(a...)) { return binopt_max(a...); }
template <class T> T abs(T);
template <class T> T sqrt(T);

using vector_bool = binopt::Register<bool, 32>;
using vector_align = binopt::Register<binopt::Tag<0>, 32>;
using vector_address = binopt::Register<binopt::Tag<1>, 4>;

#if __NPU_ARCH__ == 3510 || __NPU_ARCH__ == 3003 || __NPU_ARCH__ == 3113
#if __NPU_ARCH__ == 3510
struct int4x2_t { uint8_t data; };
#else
struct int4x2_t;  // the headers define it
#endif
#define BINOPT_LANES(name, T) \
    using name##1 = binopt::Lanes<T, 1>; using name##2 = binopt::Lanes<T, 2>; \
    using name##3 = binopt::Lanes<T, 3>; using name##4 = binopt::Lanes<T, 4>;
BINOPT_LANES(char, int8_t) BINOPT_LANES(short, int16_t) BINOPT_LANES(int, int32_t) BINOPT_LANES(long, long)
BINOPT_LANES(uchar, uint8_t) BINOPT_LANES(ushort, uint16_t) BINOPT_LANES(uint, uint32_t)
BINOPT_LANES(ulong, unsigned long) BINOPT_LANES(longlong, long long) BINOPT_LANES(ulonglong, unsigned long long)
BINOPT_LANES(float, float)
using half2 = binopt::Lanes<half, 2>;
using bfloat16x2_t = binopt::Lanes<bfloat16_t, 2>;
using hifloat8x2_t = binopt::Lanes<hifloat8_t, 2>;
using float8_e4m3x2_t = binopt::Lanes<float8_e4m3_t, 2>;
using float8_e5m2x2_t = binopt::Lanes<float8_e5m2_t, 2>;

#define BINOPT_REGISTER(name, T) using vector_##name = binopt::Register<T>;
BINOPT_REGISTER(s8, int8_t) BINOPT_REGISTER(s16, int16_t) BINOPT_REGISTER(s32, int32_t) BINOPT_REGISTER(s64, int64_t)
BINOPT_REGISTER(u8, uint8_t) BINOPT_REGISTER(u16, uint16_t) BINOPT_REGISTER(u32, uint32_t) BINOPT_REGISTER(u64, uint64_t)
BINOPT_REGISTER(f16, half) BINOPT_REGISTER(bf16, bfloat16_t) BINOPT_REGISTER(f32, float) BINOPT_REGISTER(hif8, hifloat8_t)
BINOPT_REGISTER(f8e4m3, float8_e4m3_t) BINOPT_REGISTER(f8e5m2, float8_e5m2_t) BINOPT_REGISTER(f8e8m0, float8_e8m0_t)
BINOPT_REGISTER(f4e2m1x2, float4_e2m1x2_t) BINOPT_REGISTER(f4e1m2x2, float4_e1m2x2_t) BINOPT_REGISTER(s4x2, int4x2_t)
using vector_2xvl_s64 = binopt::RegisterPair<int64_t>;
using vector_2xvl_u64 = binopt::RegisterPair<uint64_t>;

namespace cce {
struct dim3 {
    uint32_t x, y, z;
    constexpr dim3(uint32_t x = 1, uint32_t y = 1, uint32_t z = 1) : x(x), y(y), z(z) {}
};
void start_threads(const dim3&);
template <auto function, class... A>
void async_invoke(dim3 threads, A&&... a) { start_threads(threads), function(a...); }
}  // namespace cce
using cce::dim3;
extern const dim3 threadIdx, blockIdx, blockDim, gridDim;
extern const int32_t warpSize;

enum class Mode { UNKNOWN_VALUE, MERGING_VALUE, ZEROING_VALUE };
using Mode_Zeroing_Type = std::integral_constant<Mode, Mode::ZEROING_VALUE>;
using Mode_Merging_Type = std::integral_constant<Mode, Mode::MERGING_VALUE>;
constexpr Mode_Zeroing_Type MODE_ZEROING;
constexpr Mode_Merging_Type MODE_MERGING;
enum class ROUND { R, A, F, C, Z, O, H };
#endif
