#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let status = spvweld::run(std::env::args_os());
    // All output has been flushed. The allocator's exit handler would only spend time on tidying up.
    signal_hook::low_level::exit(status as i32)
}
