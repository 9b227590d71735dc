// Turns what CANN's driver looks for in a kernel into markers. This is only preprocessed, never compiled.
#undef __global__
#define __global__ @entry
#undef KERNEL_TASK_TYPE
#define KERNEL_TASK_TYPE(key, type) @core key = type @end
#undef KERNEL_TASK_TYPE_DEFAULT
#define KERNEL_TASK_TYPE_DEFAULT(type) @core default = type @end
#undef ENABLE_DETERMINISTIC
#define ENABLE_DETERMINISTIC() @setting deterministic @end
#undef GET_TILING_DATA
#define GET_TILING_DATA(...) @read @end
#undef REGISTER_TILING_DEFAULT
#define REGISTER_TILING_DEFAULT(...) @default __VA_ARGS__ @end
#undef REGISTER_TILING_FOR_TILINGKEY
#define REGISTER_TILING_FOR_TILINGKEY(condition, ...) @struct condition __VA_ARGS__ @end

#undef ASCENDC_TPL_ARGS_DECL
#define ASCENDC_TPL_ARGS_DECL(name, ...) __VA_ARGS__
#undef ASCENDC_TPL_SEL
#define ASCENDC_TPL_SEL(...) __VA_ARGS__
#undef ASCENDC_TPL_ARGS_SEL
#define ASCENDC_TPL_ARGS_SEL(...) @group @end __VA_ARGS__
#undef ASCENDC_TPL_KERNEL_TYPE_SEL
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) @select core, __VA_ARGS__ @end
#undef ASCENDC_TPL_DETERMINISTIC_SEL
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) @setting __VA_ARGS__ @end
#undef ASCENDC_TPL_TILING_STRUCT_SEL
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) @select struct, __VA_ARGS__ @end
#undef ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_DTYPE_DECL(name, ...) @declare #name, __VA_ARGS__ @end
#undef ASCENDC_TPL_DTYPE_SEL
#define ASCENDC_TPL_DTYPE_SEL(name, ...) @select plain, #name, __VA_ARGS__ @end
#undef ASCENDC_TPL_DATATYPE_DECL
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) @declare #name, __VA_ARGS__ @end
#undef ASCENDC_TPL_DATATYPE_SEL
#define ASCENDC_TPL_DATATYPE_SEL(name, ...) @select type, #name, __VA_ARGS__ @end
#undef ASCENDC_TPL_FORMAT_DECL
#define ASCENDC_TPL_FORMAT_DECL(name, ...) @declare #name, __VA_ARGS__ @end
#undef ASCENDC_TPL_FORMAT_SEL
#define ASCENDC_TPL_FORMAT_SEL(name, ...) @select plain, #name, __VA_ARGS__ @end
#undef ASCENDC_TPL_UINT_DECL
#define ASCENDC_TPL_UINT_DECL(name, ...) @declare #name, __VA_ARGS__ @end
#undef ASCENDC_TPL_UINT_SEL
#define ASCENDC_TPL_UINT_SEL(name, ...) @select range, #name, __VA_ARGS__ @end
#undef ASCENDC_TPL_BOOL_DECL
#define ASCENDC_TPL_BOOL_DECL(name, ...) @declare #name, __VA_ARGS__ @end
#undef ASCENDC_TPL_BOOL_SEL
#define ASCENDC_TPL_BOOL_SEL(name, ...) @select plain, #name, __VA_ARGS__ @end
#undef ASCENDC_TPL_KERNEL_TYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) @declare #name, __VA_ARGS__ @end
#undef ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(name, ...) \
    @select plain, #name, __VA_ARGS__ @end @select core, __VA_ARGS__ @end
