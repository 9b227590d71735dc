// What CANN's compiler driver generates for each kernel: the macros that read the tiling data.
// BINOPT_TILING, the operator's own struct, is defined for each compile.
namespace binopt {
void read_tiling(void* target, const volatile void* source, size_t size);
void stop();
}
// A failed assertion stops the kernel. Its message names the function's types, and is no result.
#define __assert_fail(...) binopt::stop()
#define __assert_fail_msg(...) binopt::stop()

#define BINOPT_READ(name, source, ...) __VA_ARGS__ name; binopt::read_tiling(&name, source, sizeof(name));
#define GET_TILING_DATA(name, source) BINOPT_READ(name, source, BINOPT_TILING)
#define GET_TILING_DATA_WITH_STRUCT(type, name, source) BINOPT_READ(name, source, type)
#define GET_TILING_DATA_MEMBER(type, member, name, source) \
    BINOPT_READ(name, &((type*)(source))->member, decltype(type::member))
#define __tiling_data_ptr__ const
#define GET_TILING_DATA_PTR_WITH_STRUCT(type, name, source) const type* name = (const type*)(source);
#define COPY_TILING_WITH_STRUCT(type, source, name) \
    BINOPT_READ(binopt_##name, source, type) const type* name = &binopt_##name;
#define COPY_TILING_WITH_ARRAY(type, count, source, name) \
    BINOPT_READ(binopt_##name, source, std::remove_cv_t<type[count]>) const type(*name)[count] = &binopt_##name;
