// ScaledAdd: y = x + alpha * other, for tensors of one shape.
#include <algorithm>

#include "../op_kernel/scaled_add_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
static ge::graphStatus TileScaledAdd(gert::TilingContext* context)
{
    auto* tiling = context->GetTilingData<ScaledAddTiling>();
    if (tiling == nullptr) {
        return ge::GRAPH_FAILED;
    }
    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);

    const int64_t length = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    if (length != context->GetInputShape(1)->GetStorageShape().GetShapeSize()) {
        return ge::GRAPH_FAILED;
    }
    tiling->length = length;
    tiling->tileLength = ubBytes / 16 / sizeof(float) / 16 * 16; // eight buffers in half of the unified buffer
    tiling->alpha = *context->GetAttrs()->GetFloat(0);
    const uint64_t tiles = (tiling->length + tiling->tileLength - 1) / tiling->tileLength;

    context->SetBlockDim(std::max<uint64_t>(1, std::min<uint64_t>(tiles, platform.GetCoreNumAiv())));
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}
} // namespace optiling

namespace ge {
static graphStatus InferScaledAddShape(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return GRAPH_SUCCESS;
}

static graphStatus InferScaledAddType(gert::InferDataTypeContext* context)
{
    return context->SetOutputDataType(0, context->GetInputDataType(0));
}
} // namespace ge

namespace ops {
class ScaledAdd : public OpDef {
public:
    explicit ScaledAdd(const char* name) : OpDef(name)
    {
        this->Input("x")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT16, ge::DT_BF16, ge::DT_FLOAT})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND});
        this->Input("other")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT16, ge::DT_BF16, ge::DT_FLOAT})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND});
        this->Output("y")
            .ParamType(REQUIRED)
            .DataType({ge::DT_FLOAT16, ge::DT_BF16, ge::DT_FLOAT})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND, ge::FORMAT_ND});
        this->Attr("alpha").AttrType(OPTIONAL).Float(1.0);

        this->SetInferShape(ge::InferScaledAddShape).SetInferDataType(ge::InferScaledAddType);
        this->AICore().SetTiling(optiling::TileScaledAdd).AddConfig("ascend910b");
    }
};

OP_ADD(ScaledAdd);
} // namespace ops
