// GatherRows: y[i, :] = x[indices[i], :], with an index out of range clamped to the first or last row.
#include <algorithm>

#include "../op_kernel/gather_rows_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
static ge::graphStatus TileGatherRows(gert::TilingContext* context)
{
    auto* tiling = context->GetTilingData<GatherRowsTiling>();
    if (tiling == nullptr) {
        return ge::GRAPH_FAILED;
    }
    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);

    const gert::Shape& shape = context->GetInputShape(0)->GetStorageShape();
    if (shape.GetDimNum() != 2 || shape.GetDim(0) == 0) {
        return ge::GRAPH_FAILED;
    }
    // The host knows the real type on every call, so the kernel need not know even its width.
    tiling->rows = shape.GetDim(0);
    tiling->picks = context->GetInputShape(1)->GetStorageShape().GetShapeSize();
    tiling->rowBytes = shape.GetDim(1) * ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
    tiling->tileBytes = ubBytes / 4 / 32 * 32; // two buffers in half of the unified buffer
    const uint64_t tiles = tiling->picks * ((tiling->rowBytes + tiling->tileBytes - 1) / tiling->tileBytes);

    context->SetBlockDim(std::max<uint64_t>(1, std::min<uint64_t>(tiles, platform.GetCoreNumAiv())));
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}
} // namespace optiling

namespace ge {
static graphStatus InferGatherRowsShape(gert::InferShapeContext* context)
{
    const gert::Shape* x = context->GetInputShape(0);
    const gert::Shape* indices = context->GetInputShape(1);
    if (x->GetDimNum() != 2 || indices->GetDimNum() != 1) {
        return GRAPH_FAILED;
    }
    *context->GetOutputShape(0) = gert::Shape({indices->GetDim(0), x->GetDim(1)});
    return GRAPH_SUCCESS;
}

static graphStatus InferGatherRowsType(gert::InferDataTypeContext* context)
{
    return context->SetOutputDataType(0, context->GetInputDataType(0));
}
} // namespace ge

namespace ops {
class GatherRows : public OpDef {
public:
    explicit GatherRows(const char* name) : OpDef(name)
    {
        this->Input("x")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT16, ge::DT_BF16, ge::DT_FLOAT, ge::DT_INT8,
                       ge::DT_FLOAT16, ge::DT_BF16, ge::DT_FLOAT, ge::DT_INT8})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND,
                     ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND});
        this->Input("indices")
            .ParamType(REQUIRED)
            .DataType({ge::DT_INT32, ge::DT_INT32, ge::DT_INT32, ge::DT_INT32,
                       ge::DT_INT64, ge::DT_INT64, ge::DT_INT64, ge::DT_INT64})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND,
                     ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND});
        this->Output("y")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT16, ge::DT_BF16, ge::DT_FLOAT, ge::DT_INT8,
                       ge::DT_FLOAT16, ge::DT_BF16, ge::DT_FLOAT, ge::DT_INT8})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND,
                     ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND});

        this->SetInferShape(ge::InferGatherRowsShape).SetInferDataType(ge::InferGatherRowsType);
        this->AICore().SetTiling(optiling::TileGatherRows).AddConfig("ascend910b");
    }
};

OP_ADD(GatherRows);
} // namespace ops
