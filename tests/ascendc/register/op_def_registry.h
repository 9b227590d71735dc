// A stand-in for CANN's host side. OP_ADD exports `prepare`, which runs the functions that the definition registers.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include <initializer_list>

namespace ge {
enum graphStatus { GRAPH_SUCCESS, GRAPH_FAILED };
enum Format { FORMAT_ND };
enum DataType {
    DT_FLOAT = 0, DT_FLOAT16 = 1, DT_INT8 = 2, DT_INT32 = 3, DT_UINT8 = 4, DT_INT16 = 6, DT_UINT32 = 8, DT_INT64 = 9,
    DT_UINT64 = 10, DT_BOOL = 12, DT_BF16 = 27,
};

inline int GetSizeByDataType(DataType type)
{
    switch (type) {
        case DT_INT8: case DT_UINT8: case DT_BOOL: return 1;
        case DT_FLOAT16: case DT_BF16: case DT_INT16: return 2;
        case DT_FLOAT: case DT_INT32: case DT_UINT32: return 4;
        case DT_INT64: case DT_UINT64: return 8;
    }
    return -1;
}
} // namespace ge

namespace gert {
struct Shape {
    int64_t rank = 0;
    int64_t dims[4] = {};

    Shape(std::initializer_list<int64_t> sizes)
    {
        for (int64_t size : sizes) {
            dims[rank++] = size;
        }
    }

    const Shape& GetStorageShape() const { return *this; }
    size_t GetDimNum() const { return rank; }
    int64_t GetDim(size_t axis) const { return dims[axis]; }
    void SetDim(size_t axis, int64_t size) { dims[axis] = size; }

    int64_t GetShapeSize() const
    {
        int64_t size = 1;
        for (int64_t axis = 0; axis < rank; ++axis) {
            size *= dims[axis];
        }
        return size;
    }
};

struct Tensor {
    Shape shape;
    int64_t type;

    ge::DataType GetDataType() const { return static_cast<ge::DataType>(type); }
};

// One call of an operator. The tests lay it out with ctypes.
struct Context {
    Tensor inputs[2];
    Tensor output;
    size_t workspace;
    uint32_t cores;
    float attribute;
    uint64_t tiling[8];

    const Shape* GetInputShape(size_t index) const { return &inputs[index].shape; }
    const Tensor* GetInputDesc(size_t index) const { return &inputs[index]; }
    ge::DataType GetInputDataType(size_t index) const { return inputs[index].GetDataType(); }
    Shape* GetOutputShape(size_t) { return &output.shape; }
    const Context* GetAttrs() const { return this; }
    const float* GetFloat(size_t) const { return &attribute; }
    void* GetPlatformInfo() const { return nullptr; }
    size_t* GetWorkspaceSizes(size_t) { return &workspace; }
    void SetBlockDim(uint32_t count) { cores = count; }

    template <typename T>
    T* GetTilingData() { return sizeof(T) <= sizeof tiling ? reinterpret_cast<T*>(tiling) : nullptr; }

    ge::graphStatus SetOutputDataType(size_t, ge::DataType type)
    {
        output.type = type;
        return ge::GRAPH_SUCCESS;
    }
};

using TilingContext = Context;
using InferShapeContext = Context;
using InferDataTypeContext = Context;
} // namespace gert

namespace ops {
enum Option { OPTIONAL, REQUIRED };

struct Builder {
    Builder& ParamType(Option) { return *this; }
    Builder& DataType(std::initializer_list<ge::DataType>) { return *this; }
    Builder& DataTypeForBinQuery(std::initializer_list<ge::DataType>) { return *this; }
    Builder& Format(std::initializer_list<ge::Format>) { return *this; }
    Builder& AttrType(Option) { return *this; }
    Builder& Float(float) { return *this; }
};

struct OpDef {
    using Function = ge::graphStatus (*)(gert::Context*);
    Function inferShape, inferType, tile;

    explicit OpDef(const char*) {}
    Builder Input(const char*) { return {}; }
    Builder Output(const char*) { return {}; }
    Builder Attr(const char*) { return {}; }
    OpDef& SetInferShape(Function function) { inferShape = function; return *this; }
    OpDef& SetInferDataType(Function function) { inferType = function; return *this; }
    OpDef& SetTiling(Function function) { tile = function; return *this; }
    OpDef& AICore() { return *this; }
    OpDef& AddConfig(const char*) { return *this; }
};
} // namespace ops

#define OP_ADD(Class)                                                                  \
    extern "C" [[gnu::visibility("default")]] bool prepare(gert::Context* call)        \
    {                                                                                  \
        const Class op(#Class);                                                        \
        return !op.inferShape(call) && !op.inferType(call) && !op.tile(call);          \
    }                                                                                  \
    static_assert(true)
