//! The `isoshade` program.

fn main() -> std::process::ExitCode {
    isoshade::main()
}
