use super::{SHADER, damaged};
use crate::read::assemble_in_parts;

/// A function that calls the next one, and may have an instruction that ties it to an earlier one.
fn function(index: usize, random: &mut fastrand::Rng) -> String {
    let (next, earlier, number) = (index + 1, random.usize(..=index), 100 + index);
    let tie = match random.usize(..24) {
        0 => format!("OpSwitch %{} %end{index} 7 %end{index}", 100 + earlier),
        1 => format!("%c{index} = OpConstant %local{earlier} 7"),
        2 => format!("%{} = OpUndef %float", 100 + earlier),
        3 => "OpSourceExtension \"\n%in = OpFunction %void None %signature\n\"".to_owned(),
        4 => "; %in = OpFunction %void None %signature".to_owned(),
        5 => format!("!65536 %end{next}"),
        _ => String::new(),
    };
    format!(
        "%f{index} = OpFunction %void None %signature
        %local{index} = OpTypeInt 64 0
        %{number} = OpCopyObject %long %wide
        %r{index} = OpExtInst %float %glsl Sqrt %half
        %call{index} = OpFunctionCall %void %f{next}
        {tie}
        OpSwitch %{number} %end{index} 5000000000 %end{index}
        %end{index} = OpLabel
        OpFunctionEnd\n"
    )
}

#[test]
fn reading_in_parts_changes_neither_words_nor_errors() {
    let (mut random, mut sound_count) = (fastrand::Rng::with_seed(3), 0);
    for _ in 0..600 {
        let functions: String = (0..6).map(|index| function(index, &mut random)).collect();
        let decoy = ["; %long = OpTypeInt 32 0", "; %glsl = OpExtInstImport \"OpenCL.std\"", ""];
        let decoy = decoy[random.usize(..8).min(2)];
        let text = format!("{decoy}\nOpName %f4 \"f\"\n{SHADER}{functions}%f6 = OpUndef %void");
        let text = damaged(&text, random.usize(..4) / 3, &mut random);
        let whole = assemble_in_parts(&text, None, 1);
        assert_eq!(assemble_in_parts(&text, None, random.usize(2..6)), whole, "{text}");
        sound_count += usize::from(whole.errors.is_empty());
    }
    assert!((200..500).contains(&sound_count), "{sound_count} of the texts are sound");
}
