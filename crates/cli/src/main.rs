fn main() -> std::process::ExitCode {
    scratchkit::main()
}
