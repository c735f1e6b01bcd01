//! A function whose blocks or edges are out of shape has no text.

#[test]
fn the_error_names_the_instruction_that_is_out_of_shape() {
    for (code, message) in [
        ("OpBranch %4", "`OpBranch` takes %4 as a block, which it is not"),
        (
            "OpBranchConditional %4 %4 %next",
            "`OpBranchConditional` takes %4 as a block, which it is not",
        ),
        ("OpSwitch %one %next 1 %4 2 %next", "`OpSwitch` takes %4 as a block, which it is not"),
        (
            "OpSelectionMerge %4 None\nOpBranchConditional %4 %next %next",
            "`OpSelectionMerge` takes %4 as a block, which it is not",
        ),
        ("OpBranch %entry", "`OpBranch` leads to the first block of its function"),
        ("OpReturn\nOpBranch %next", "`OpBranch` is in no block"),
        ("OpNop", "`OpLabel` follows a block that has no terminator"),
    ] {
        let text = format!(
            "OpCapability Shader
            OpCapability Linkage
            OpMemoryModel Logical GLSL450
            %1 = OpTypeVoid
            %2 = OpTypeFunction %1
            %3 = OpTypeBool
            %4 = OpConstantTrue %3
            %5 = OpTypeInt 32 0
            %one = OpConstant %5 1
            %main = OpFunction %1 None %2
            %entry = OpLabel
            {code}
            %next = OpLabel
            OpReturn
            OpFunctionEnd"
        );
        crate::scratch()
            .write("a.spvasm", text)
            .run("convert a.spvasm -o a.mlir")
            .exits(1)
            .says(message);
    }
}
