use crate::terminal::{self, Terminal, printable};
use scratchkit_builder::{Need, Origins, open_image};
use scratchkit_common::Result;
use scratchkit_oci::Platform;
use scratchkit_tree::{Content, Entry, ImagePath, Kind, Origin, Provider, Spool};
use serde_json::json;

#[derive(clap::Args)]
pub struct Arguments {
    /// A layout (DIR or DIR:TAG), an archive, or a registry reference
    image: String,
    /// Which of several platforms to list [default: this machine's]
    #[arg(long, value_name = "OS/ARCH")]
    platform: Option<Platform>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let image = open_image(&arguments.image, Need::Files(arguments.platform), &Terminal)?.select(arguments.platform)?;
    let (tree, origins) = (image.flatten(&mut Spool::discarding())?, Origins::of_image(&image)?);
    let rows = tree.iter().map(|(path, entry)| Row {
        origin: origins.of(&path.to_string()).unwrap_or(&entry.origin),
        path,
        entry,
    });
    if arguments.json {
        terminal::print_json(&rows.map(|row| row.json()).collect())
    } else {
        terminal::print(rows.map(|row| row.line()).collect::<String>())
    }
}

struct Row<'a> {
    path: ImagePath,
    entry: &'a Entry,
    origin: &'a Origin,
}

impl Row<'_> {
    fn kind(&self) -> (&'static str, char) {
        match self.entry.kind {
            Kind::Folder(_) => ("dir", 'd'),
            Kind::File(_) => ("file", '-'),
            Kind::Symlink(_) => ("link", 'l'),
            Kind::Special => ("special", 's'),
        }
    }

    fn layer(&self) -> Option<usize> {
        if let Provider::Layer { number, .. } = self.entry.origin.provider { Some(number) } else { None }
    }

    fn size(&self) -> u64 {
        self.entry.content().map_or(0, Content::size)
    }

    fn target(&self) -> Option<String> {
        if let Kind::Symlink(target) = &self.entry.kind { Some(String::from_utf8_lossy(target).into()) } else { None }
    }

    fn line(&self) -> String {
        let meta = &self.entry.meta;
        let owner = format!("{}:{}", meta.uid, meta.gid);
        let name = format!("{}{}", self.path, self.target().map(|target| format!(" -> {target}")).unwrap_or_default());
        let (name, origin) = (printable(&name), printable(&self.origin.to_string()));
        format!("{} {:04o} {owner:<11} {:>10}  {name:<50}  {origin}\n", self.kind().1, meta.mode, self.size())
    }

    fn json(&self) -> serde_json::Value {
        let meta = &self.entry.meta;
        let mut row = json!({
        "path": self.path.to_string(),
        "type": self.kind().0,
        "mode": format!("{:04o}", meta.mode),
        "uid": meta.uid,
        "gid": meta.gid,
        "size": self.size(),
        "target": self.target(),
        "layer": self.layer(),
        "origin": self.origin.provider.to_string(),
        });
        if let Some(package) = &self.origin.package {
            row["package"] = json!(package);
        }
        row
    }
}
