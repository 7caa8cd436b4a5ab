//! Reads the members of someone else's zip archive.

use super::{Body, Member, Spool};
use crate::{Claim, Content, ImagePath, Kind, Meta};
use scratchkit_common::{Context, Result, ensure};
use std::io::{BufReader, Read};

/// One byte more than Linux allows, so that a longer target is refused and not cut.
const MAX_LINK: u64 = 4096;

pub(crate) fn members(archive: &Content, spool: &mut Spool) -> Result<Vec<Member>> {
    let mut zip = zip::ZipArchive::new(BufReader::new(archive.open()?))?;
    spool.count_entries(zip.len())?;
    spool.check_room(zip.decompressed_size().unwrap_or(0).try_into().unwrap_or(u64::MAX))?;
    let mut members = Vec::new();
    for index in 0..zip.len() {
        let mut file = zip.by_index(index)?;
        // macOS writes UTF-8 without saying so. Only names from DOS and Windows are in a code page.
        let is_literal = file.system() == zip::System::Unix || str::from_utf8(file.name_raw()).is_ok();
        let mut name = if is_literal { file.name_raw().to_vec() } else { file.name()?.as_bytes().to_vec() };
        // Some of Windows' tools separate folders with backslashes.
        name.iter_mut().filter(|byte| **byte == b'\\').for_each(|byte| *byte = b'/');
        spool.count_metadata(name.len())?;
        let path = ImagePath::parse(&name)?;
        let meta = Meta::with_mode(file.unix_mode().unwrap_or(0o644) & 0o7777);
        let modified = modified(&file);
        let mut read = || -> Result<Kind> {
            if name.ends_with(b"/") {
                return Ok(Kind::Folder(Claim::Listed));
            }
            if file.is_symlink() {
                let mut target = Vec::new();
                spool.count_metadata((&mut file).take(MAX_LINK).read_to_end(&mut target)?)?;
                return Ok(Kind::Symlink(target));
            }
            let size = file.size();
            let content = spool.keep_copy(&path, &mut file, size)?;
            // Reaching the end also checks the CRC.
            ensure!(file.read(&mut [0])? == 0, "it is longer than its header says");
            Ok(Kind::File(content.dated(modified)))
        };
        let body = Body::Own(read().with_context(|| format!("cannot unpack {path}"))?);
        members.push(Member { path, body, meta });
    }
    Ok(members)
}

/// The exact time if there is one. Zip's own field has no time zone, and is read as UTC.
fn modified<R: Read>(file: &zip::read::ZipFile<'_, R>) -> Option<u64> {
    let exact = file.extra_data_fields().find_map(|field| match field {
        zip::ExtraField::ExtendedTimestamp(times) => times.mod_time(),
        _ => None,
    });
    exact.map(u64::from).or_else(|| {
        let time = file.last_modified()?;
        let day = jiff::civil::Date::new(time.year() as i16, time.month() as i8, time.day() as i8).ok()?;
        let midnight = day.duration_since(jiff::civil::date(1970, 1, 1)).as_secs();
        let seconds =
            [time.hour(), time.minute(), time.second()].iter().fold(0, |sum, part| sum * 60 + i64::from(*part));
        (midnight + seconds).try_into().ok()
    })
}
