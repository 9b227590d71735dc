// BitFlip: y = ~x.
#include <algorithm>

#include "../op_kernel/bit_flip_tiling.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace optiling {
static ge::graphStatus TileBitFlip(gert::TilingContext* context)
{
    auto* tiling = context->GetTilingData<BitFlipTiling>();
    if (tiling == nullptr) {
        return ge::GRAPH_FAILED;
    }
    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    uint64_t ubBytes = 0;
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ubBytes);

    // Everything is counted in bytes of the real type, which is what lets the int32 binary serve int16.
    const uint64_t elements = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    tiling->bytes = elements * ge::GetSizeByDataType(context->GetInputDesc(0)->GetDataType());
    tiling->tileBytes = ubBytes / 8 / 32 * 32; // four buffers in half of the unified buffer
    const uint64_t tiles = (tiling->bytes + tiling->tileBytes - 1) / tiling->tileBytes;

    context->SetBlockDim(std::max<uint64_t>(1, std::min<uint64_t>(tiles, platform.GetCoreNumAiv())));
    context->GetWorkspaceSizes(1)[0] = 0;
    return ge::GRAPH_SUCCESS;
}
} // namespace optiling

namespace ge {
static graphStatus InferBitFlipShape(gert::InferShapeContext* context)
{
    *context->GetOutputShape(0) = *context->GetInputShape(0);
    return GRAPH_SUCCESS;
}

static graphStatus InferBitFlipType(gert::InferDataTypeContext* context)
{
    return context->SetOutputDataType(0, context->GetInputDataType(0));
}
} // namespace ge

namespace ops {
class BitFlip : public OpDef {
public:
    explicit BitFlip(const char* name) : OpDef(name)
    {
        this->Input("x")
            .ParamType(REQUIRED)
            .DataType({ge::DT_INT16, ge::DT_INT32})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND});
        this->Output("y")
            .ParamType(REQUIRED)
            .DataType({ge::DT_INT16, ge::DT_INT32})
            .Format({ge::FORMAT_ND, ge::FORMAT_ND});

        this->SetInferShape(ge::InferBitFlipShape).SetInferDataType(ge::InferBitFlipType);
        this->AICore().SetTiling(optiling::TileBitFlip).AddConfig("ascend910b");
    }
};

OP_ADD(BitFlip);
} // namespace ops
