//! Seeded compute shaders in GLSL whose workgroup size, array lengths and expressions depend on
//! specialization constants. Their invocations exchange values through shared and coherent memory.

use std::fmt::Write;

use fastrand::Rng;

const MAX_INVOCATIONS: usize = 16;
const EXPRESSIONS: usize = 12;

pub struct SpecializableShader {
    pub source: String,
    /// A value for each SpecId from 0: as `--specialize` takes it, and as the host gives it.
    pub values: Vec<(String, u32)>,
}

impl SpecializableShader {
    /// Every shader has the same SpecIds with the same types, and values of its own.
    pub fn new(seed: u64) -> SpecializableShader {
        let random = &mut Rng::with_seed(seed);
        let mut source = format!(
            "#version 450
            layout(local_size_x_id = 0) in;
            layout(constant_id = 1) const uint U = {}u;
            layout(constant_id = 2) const int I = {};
            layout(constant_id = 3) const bool B = {};
            layout(constant_id = 4) const float F = 0.5;
            layout(constant_id = 5) const uint LENGTH = 3;
            layout(binding = 0) coherent buffer Data {{ uint v[]; }};
            layout(binding = 1) buffer Counts {{ volatile uint total; uint constants[]; }};
            shared uint neighbours[gl_WorkGroupSize.x];
            uint table[LENGTH * 2 + 1];
            const ivec3 V = ivec3(I, U, 7);
            ",
            random.u32(..100),
            random.i32(-50..50),
            random.bool(),
        );
        let mut stores = String::new();
        for index in 0..EXPRESSIONS {
            _ = writeln!(source, "const uint E{index} = {};", unsigned(random, 3));
            _ = writeln!(stores, "constants[{index}] = E{index};");
        }
        _ = write!(
            source,
            "void main() {{
                uint i = gl_LocalInvocationIndex, size = gl_WorkGroupSize.x;
                for (int k = 0; k < table.length(); k++) table[k] = v[i] * (k + {});
                neighbours[i] = table[LENGTH * 2] + table.length();
                barrier();
                v[i] = neighbours[(i + 1) % size] + floatBitsToUint(F);
                memoryBarrierBuffer();
                barrier();
                atomicAdd(total, v[(i + 2) % size]);
                if (i == 0) {{ {stores} }}
            }}",
            random.u32(1..9),
        );
        let (size, length) = (random.u32(1..=MAX_INVOCATIONS as u32), random.u32(1..20));
        let (u, i, b) = (random.u32(..) >> random.u32(..32), random.i32(-999..999), random.bool());
        let f = (random.f32() - 0.5) * 1000.0;
        let values = vec![
            (size.to_string(), size),
            (u.to_string(), u),
            (i.to_string(), i.cast_unsigned()),
            (b.to_string(), b.into()),
            (f.to_string(), f.to_bits()),
            (format!("{length:#x}"), length),
        ];
        SpecializableShader { source, values }
    }

    /// What its buffers hold at first.
    pub fn inputs() -> [Vec<u32>; 2] {
        [(1..=MAX_INVOCATIONS as u32).collect(), vec![0; 1 + EXPRESSIONS]]
    }
}

/// No expression has an undefined result.
fn unsigned(random: &mut Rng, depth: u32) -> String {
    let Some(depth) = depth.checked_sub(1) else {
        let leaves = ["U", "uint(I)", "LENGTH", "gl_WorkGroupSize.x", "uint(B)", "0x80000001u"];
        return leaves[random.usize(..leaves.len())].to_owned();
    };
    let [a, b] = [(); 2].map(|()| unsigned(random, depth));
    let choice = random.u32(..9);
    let mut pick = |all: &[&'static str]| all[random.usize(..all.len())];
    let comparison = pick(&["<", "<=", ">", ">=", "==", "!="]);
    match choice {
        0 | 1 => format!("({a} {} {b})", pick(&["+", "-", "*", "&", "|", "^"])),
        2 => format!("({a} {} ({b} | 1u))", pick(&["/", "%"])),
        3 => format!("uint(int({a}) {} int({b} & 0xffu | 2u))", pick(&["/", "/ -", "%"])),
        4 => format!("uint({}({a}) {} ({b} & 31u))", pick(&["int", "uint"]), pick(&["<<", ">>"])),
        5 => format!("uint({}int({a}))", pick(&["-", "~"])),
        6 => format!("({a} {comparison} {b} {} B ? {a} : {b})", pick(&["&&", "||", "^^", "=="])),
        7 => format!("uint(!(int({a}) {comparison} int({b})))"),
        _ => format!("uint((V.zxy * ivec3({a}, 2, {b}) + V).{})", pick(&["x", "y", "z"])),
    }
}
