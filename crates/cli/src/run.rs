use crate::definition_flags::InputFlags;
use crate::terminal::Terminal;
use scratchkit_builder::{BuildOptions, Need, Observer, build, open_image};
use scratchkit_common::{Context, Error, Result, bail, ensure};
use scratchkit_oci::{ImageConfig, Platform};
use scratchkit_sandbox::{Capability, Container, Interrupted, Mount, MountSource, Runner, Runtime, Settings};
use scratchkit_tree::{ImagePath, Spool, Tree};
use std::env::{self, VarError};
use std::path::Path;
use std::process::ExitCode;

const TARGET_HELP: &str = "A definition (FILE.toml, the folder of an image.toml, or builtin:NAME), \
                           a layout (DIR or DIR:TAG), an archive, or a registry reference";

#[derive(clap::Args)]
#[command(mut_arg("definition", |it| it.index(1).value_name("DEFINITION|IMAGE").help(TARGET_HELP)))]
#[command(mut_arg("platforms", |it| it.help("Which of several platforms to run [default: this machine's]")))]
pub struct Arguments {
    #[command(flatten)]
    inputs: InputFlags,
    /// Arguments for the entrypoint, instead of the image's cmd
    #[arg(index = 2, trailing_var_arg = true, value_name = "ARGS")]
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
    /// `none` has only a loopback interface of its own; with `host`, you can reach its ports [default: none]
    #[arg(long, value_parser = ["none", "host"])]
    network: Option<String>,
    /// Keep a capability, such as net_bind_service
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    cap_add: Vec<Capability>,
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

pub fn run(mut arguments: Arguments) -> Result<ExitCode> {
    let runner = Runner::default();
    crate::interrupt::forward_signals(&runner)?;
    let mut target = arguments.inputs.path();
    // clap takes the first word after `--` for the definition, if none stands before it.
    if env::args_os().skip_while(|word| word != "--").skip(1).count() > arguments.arguments.len() {
        arguments.arguments.insert(0, target.to_str().context("an argument is not UTF-8 text")?.to_owned());
        target = Path::new("image.toml");
    }
    let (config, tree) = unpack(target, &arguments.inputs)?;
    if let Some(port) = config.config.exposed_ports.keys().next().filter(|_| arguments.network.is_none()) {
        Terminal.note(&format!("the container has no network; to reach its port {port}, pass --network host"));
    }
    let settings = Settings {
        // As in Docker, an empty one leaves only the arguments.
        entrypoint: arguments.entrypoint.map(|program| Vec::from_iter((!program.is_empty()).then_some(program))),
        arguments: arguments.arguments,
        user: arguments.user,
        env: variables(arguments.env)?,
        workdir: arguments.workdir,
        mounts: [arguments.volumes, arguments.tmpfs].concat(),
        capabilities: arguments.cap_add,
        host_network: arguments.network.as_deref() == Some("host"),
        probe: None,
        tracer: None,
    };
    let container = Container::new(&config, &tree, &settings, arguments.runtime)?;
    if let Some(caveat) = container.caveat() {
        Terminal.note(&caveat);
    }
    runner.attach(&container).map(ExitCode::from).or_else(exit_if_interrupted)
}

/// Builds `target` first, into a temporary layout, if it is a definition.
fn unpack(target: &Path, inputs: &InputFlags) -> Result<(ImageConfig, Tree)> {
    ensure!(inputs.platforms().len() <= 1, "a container has one platform", hint = "give --platform once");
    let platform = inputs.platforms().first().copied();
    let built;
    let images = if is_definition(target) {
        let definition = inputs.at(target).platforms([platform.map_or_else(Platform::of_this_machine, Ok)?]);
        built = build(&definition, &BuildOptions::default(), &Terminal)?;
        built.open()?
    } else {
        if let Some(flag) = inputs.only_for_definitions() {
            bail!("{flag} is for a definition, and {} is none", target.display(), hint = "name the .toml file");
        }
        open_image(target.to_str().context("the image's name is not UTF-8 text")?, Need::Files(platform), &Terminal)?
    };
    let image = images.select(platform)?;
    let tree = image.flatten(&mut Spool::temporary()?)?;
    Ok((image.config, tree))
}

fn is_definition(target: &Path) -> bool {
    if target.is_dir() {
        // A project may have an index.json of its own.
        let has = |name| target.join(name).exists();
        return !has("oci-layout") && (has("image.toml") || !has("index.json"));
    }
    target.as_os_str().as_encoded_bytes().starts_with(b"builtin:")
        || target.extension().is_some_and(|it| it.eq_ignore_ascii_case("toml"))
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
