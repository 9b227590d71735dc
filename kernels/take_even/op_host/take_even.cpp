// TakeEven: y[..., i] = x[..., 2 * i].
#include <algorithm>

#include "../op_kernel/take_even_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
static ge::graphStatus TileTakeEven(gert::TilingContext* context)
{
    auto* tiling = context->GetTilingData<TakeEvenTiling>();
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
    tiling->tileLength = ubBytes / 2 / 32 * 32 / width; // half of the unified buffer
    const uint64_t tiles = tiling->rows * ((tiling->rowLength + tiling->tileLength - 1) / tiling->tileLength);

    context->SetBlockDim(std::max<uint64_t>(1, std::min<uint64_t>(tiles, platform.GetCoreNumAiv())));
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}
} // namespace optiling

namespace ge {
static graphStatus InferTakeEvenShape(gert::InferShapeContext* context)
{
    gert::Shape& shape = *context->GetOutputShape(0) = *context->GetInputShape(0);
    if (shape.GetDimNum() > 0) {
        shape.SetDim(shape.GetDimNum() - 1, (shape.GetDim(shape.GetDimNum() - 1) + 1) / 2);
    }
    return GRAPH_SUCCESS;
}

static graphStatus InferTakeEvenType(gert::InferDataTypeContext* context)
{
    return context->SetOutputDataType(0, context->GetInputDataType(0));
}
} // namespace ge

namespace ops {
class TakeEven : public OpDef {
public:
    explicit TakeEven(const char* name) : OpDef(name)
    {
        this->Input("x")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT16, ge::DT_BF16, ge::DT_INT16, ge::DT_FLOAT, ge::DT_INT32,
                       ge::DT_UINT32, ge::DT_INT8, ge::DT_UINT8})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND,
                     ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND});
        this->Output("y")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT16, ge::DT_BF16, ge::DT_INT16, ge::DT_FLOAT, ge::DT_INT32,
                       ge::DT_UINT32, ge::DT_INT8, ge::DT_UINT8})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND,
                     ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND});

        this->SetInferShape(ge::InferTakeEvenShape).SetInferDataType(ge::InferTakeEvenType);
        this->AICore().SetTiling(optiling::TileTakeEven).AddConfig("ascend910b");
    }
};

OP_ADD(TakeEven);
} // namespace ops
