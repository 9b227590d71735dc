namespace ops {
class Copy : public OpDef {
public:
explicit Copy(const char* name) : OpDef(name) {
this->Input("x")
    .DataType({ge::DT_FLOAT, ge::DT_INT32})
    .DataTypeForBinQuery({ge::DT_FLOAT, ge::DT_FLOAT})
    .Format({ge::FORMAT_ND, ge::FORMAT_ND});
this->Output("y")
    .DataType({ge::DT_FLOAT, ge::DT_INT32})
    .DataTypeForBinQuery({ge::DT_FLOAT, ge::DT_FLOAT})
    .Format({ge::FORMAT_ND, ge::FORMAT_ND});
this->AICore().AddConfig("ascend910b");
}
};
OP_ADD(Copy);
}
