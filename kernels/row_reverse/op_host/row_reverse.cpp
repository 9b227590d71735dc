// RowReverse: y[..., i] = x[..., n - 1 - i].
#include <algorithm>

#include "../op_kernel/row_reverse_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
static ge::graphStatus TileRowReverse(gert::TilingContext* context)
{
    auto* tiling = context->GetTilingData<RowReverseTiling>();
    if (tiling == nullptr) {
        return ge::GRAPH_FAILED;
    }
    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);

    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    const uint64_t width = ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
    tiling->rowLength = shape.GetDimNum() == 0 ? 1 : shape.GetDim(shape.GetDimNum() - 1);
    tiling->rows = tiling->rowLength == 0 ? 0 : shape.GetShapeSize() / tiling->rowLength;
    tiling->tileLength = ubBytes / 8 / 32 * 32 / width; // four buffers in half of the unified buffer
    const uint64_t tiles = tiling->rows * ((tiling->rowLength + tiling->tileLength - 1) / tiling->tileLength);

    context->SetBlockDim(std::max<uint64_t>(1, std::min<uint64_t>(tiles, platform.GetCoreNumAiv())));
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}
} // namespace optiling

namespace ge {
static graphStatus InferRowReverseShape(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return GRAPH_SUCCESS;
}

static graphStatus InferRowReverseType(gert::InferDataTypeContext* context)
{
    return context->SetOutputDataType(0, context->GetInputDataType(0));
}
} // namespace ge

namespace ops {
class RowReverse : public OpDef {
public:
    explicit RowReverse(const char* name) : OpDef(name)
    {
        this->Input("x")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT16, ge::DT_BF16, ge::DT_INT16, ge::DT_FLOAT, ge::DT_INT32,
                       ge::DT_INT8, ge::DT_UINT8, ge::DT_BOOL, ge::DT_INT64, ge::DT_UINT64})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND,
                     ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND});
        this->Output("y")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT16, ge::DT_BF16, ge::DT_INT16, ge::DT_FLOAT, ge::DT_INT32,
                       ge::DT_INT8, ge::DT_UINT8, ge::DT_BOOL, ge::DT_INT64, ge::DT_UINT64})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND,
                     ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND});

        this->SetInferShape(ge::InferRowReverseShape).SetInferDataType(ge::InferRowReverseType);
        this->AICore().SetTiling(optiling::TileRowReverse).AddConfig("ascend910b");
    }
};

OP_ADD(RowReverse);
} // namespace ops
