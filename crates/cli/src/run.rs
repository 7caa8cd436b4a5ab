use crate::terminal::Terminal;
use scratchkit_builder::{Need, Observer, open_image};
use scratchkit_common::{Context, Error, Result, bail, ensure};
use scratchkit_oci::Platform;
use scratchkit_sandbox::{Capability, Container, Interrupted, Mount, MountSource, Runner, Runtime, Settings};
use scratchkit_tree::{ImagePath, Spool};
use std::env::{self, VarError};
use std::process::ExitCode;

#[derive(clap::Args)]
pub struct Arguments {
    /// A layout (DIR or DIR:TAG), an archive, or a registry reference
    image: String,
    /// Arguments for the entrypoint, instead of the image's cmd
    #[arg(trailing_var_arg = true, value_name = "ARGS")]
    arguments: Vec<String>,
    /// Start this program instead of the entrypoint and cmd
    #[arg(long, value_name = "PROGRAM")]
    entrypoint: Option<String>,
    /// Run as this user, by name or number
    #[arg(short, long, value_name = "USER[:GROUP]")]
    user: Option<String>,
    /// Set a variable; NAME alone passes on yours
    #[arg(short, long, value_name = "NAME[=VALUE]")]
    env: Vec<String>,
    /// Mount a file or folder of this machine
    #[arg(short, long = "volume", value_name = "HOST:PATH[:ro]", value_parser = volume)]
    volumes: Vec<Mount>,
    /// Mount an empty, writable folder
    #[arg(long, value_name = "PATH", value_parser = tmpfs)]
    tmpfs: Vec<Mount>,
    /// Start in this folder
    #[arg(short, long, value_name = "PATH", value_parser = absolute)]
    workdir: Option<ImagePath>,
    /// `none` has only a loopback interface of its own
    #[arg(long, value_parser = ["none", "host"], default_value = "none")]
    network: String,
    /// Keep a capability, such as net_bind_service
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    cap_add: Vec<Capability>,
    /// Which of several platforms to run [default: this machine's]
    #[arg(long, value_name = "OS/ARCH")]
    platform: Option<Platform>,
    /// crun, runc or bubblewrap [default: the best one on PATH]
    #[arg(long, value_name = "NAME")]
    runtime: Option<Runtime>,
}

fn absolute(text: &str) -> Result<ImagePath> {
    ensure!(text.starts_with('/'), "a path in the container starts with `/`");
    text.parse()
}

fn tmpfs(text: &str) -> Result<Mount> {
    ensure!(!text.contains(':'), "it takes a path alone, without options");
    Ok(Mount { source: MountSource::Tmpfs, to: absolute(text)? })
}

fn volume(text: &str) -> Result<Mount> {
    const FORM: &str = "write it as HOST:PATH or HOST:PATH:ro, where PATH starts with `/`";
    let read_only = text.strip_suffix(":ro");
    let paths = read_only.or(text.strip_suffix(":rw")).unwrap_or(text);
    let (host, to) =
        paths.rsplit_once(':').filter(|(host, to)| !host.is_empty() && to.starts_with('/')).context(FORM)?;
    Ok(Mount { source: MountSource::Host { path: host.into(), writable: read_only.is_none() }, to: to.parse()? })
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let image = open_image(&arguments.image, Need::Files(arguments.platform), &Terminal)?.select(arguments.platform)?;
    let tree = image.flatten(&mut Spool::temporary()?)?;
    let settings = Settings {
        // As in Docker, an empty one leaves only the arguments.
        entrypoint: arguments.entrypoint.map(|program| Vec::from_iter((!program.is_empty()).then_some(program))),
        arguments: arguments.arguments,
        user: arguments.user,
        env: variables(arguments.env)?,
        workdir: arguments.workdir,
        mounts: [arguments.volumes, arguments.tmpfs].concat(),
        capabilities: arguments.cap_add,
        host_network: arguments.network == "host",
        probe: None,
        tracer: None,
    };
    let container = Container::new(&image.config, &tree, &settings, arguments.runtime)?;
    if let Some(caveat) = container.caveat() {
        Terminal.note(&caveat);
    }
    let runner = Runner::default();
    crate::interrupt::forward_signals(&runner)?;
    runner.attach(&container).map(ExitCode::from).or_else(exit_if_interrupted)
}

fn variables(flags: Vec<String>) -> Result<Vec<(String, String)>> {
    let mut variables = Vec::new();
    for flag in flags {
        match flag
            .split_once('=')
            .map_or_else(|| Ok((&*flag, env::var(&flag)?)), |(name, value)| Ok((name, value.into())))
        {
            Ok((name, value)) => variables.push((name.to_owned(), value)),
            Err(VarError::NotPresent) => {}
            Err(VarError::NotUnicode(_)) => bail!("the value of {flag} is not UTF-8 text"),
        }
    }
    Ok(variables)
}

pub fn exit_if_interrupted(error: Error) -> Result<ExitCode> {
    error.downcast_ref().map(|interrupted: &Interrupted| interrupted.exit_code().into()).ok_or(error)
}
