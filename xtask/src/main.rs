//! The project's own commands. `build-image` calls the builder as a library, as any project's xtask can.

mod bench;
mod build_image;
mod dist;
mod e2e;
mod layout;
mod survey;
mod tools;
mod workspace;

use anyhow::Result;
use clap::Parser;
use std::path::PathBuf;
use std::process::ExitCode;
use workspace::Workspace;

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Builds, tests, measures and packs scratchkit")]
enum Task {
    /// Build images/NAME/image.toml into target/images/NAME
    #[command(override_usage = "cargo xtask build-image [NAME]... [FLAGS]")]
    BuildImage {
        /// Folders of images/ (default: base), then any flags of `scratchkit build`
        #[arg(value_name = "NAME", trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Run the tests that need root and real consumers
    E2e {
        /// Run only the tests whose names contain one of these; flags go to the test program
        #[arg(value_name = "FILTER", trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Measure size and speed beside other tools, and print a Markdown table
    Bench {
        /// The benchmarks to run (default: all)
        #[arg(value_name = "NAME")]
        benchmarks: Vec<bench::Benchmark>,
        /// How many timed runs each median is taken from
        #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
        runs: u16,
    },
    /// Compare images of Debian packages with real installations, and print a Markdown table
    Survey(survey::Options),
    /// Pack a static builder, with the init and the tools for amd64 and arm64, into target/dist
    Dist {
        /// Compile with the Rust that is installed in this folder (default: this cargo's)
        #[arg(long, value_name = "DIR")]
        toolchain: Option<PathBuf>,
    },
}

fn main() -> ExitCode {
    run(Task::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::FAILURE
    })
}

fn run(task: Task) -> Result<ExitCode> {
    let workspace = Workspace::find()?;
    match task {
        Task::BuildImage { arguments } => return build_image::run(&workspace, &arguments),
        Task::E2e { arguments } => e2e::run(&workspace, &arguments)?,
        Task::Bench { benchmarks, runs } => bench::run(&workspace, &benchmarks, runs.into())?,
        Task::Survey(options) => return survey::run(&workspace, &options),
        Task::Dist { toolchain } => println!("{}", dist::pack(&workspace, toolchain.as_deref())?.archive.display()),
    }
    Ok(ExitCode::SUCCESS)
}
