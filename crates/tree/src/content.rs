//! The bytes of a file, by reference: they are read only when a layer is written or a check looks at them.

use crate::HostPath;
use crate::derived::Derived;
use crate::settle::{BOOT, settle};
use crate::stamp::Stamp;
use scratchkit_common::{Result, ensure};
use sha2::{Digest as _, Sha256};
use std::any::Any;
use std::borrow::Cow;
use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::SystemTime;

#[derive(Clone)]
pub struct Content(Arc<Place>);

#[derive(Clone)]
enum Place {
    Memory(Cow<'static, [u8]>),
    Host {
        path: HostPath,
        stamp: Stamp,
    },
    /// No other span of this process has the same `serial`, unless it is a copy.
    Span {
        file: Arc<File>,
        offset: u64,
        size: u64,
        serial: u64,
        /// The time that its archive gave it.
        modified: Option<u64>,
    },
    /// Part of a file in the cache, which is opened when it is read.
    Packed {
        pack: Arc<PackFile>,
        offset: u64,
        size: u64,
        modified: Option<u64>,
    },
    /// Part of a file on the host.
    Part {
        path: HostPath,
        stamp: Box<Stamp>,
        offset: u64,
        size: u64,
    },
    /// `base` is never a patched one itself.
    Patched {
        base: Content,
        patch: Patch,
    },
    Discarded {
        size: u64,
    },
}

pub(crate) struct PackFile {
    pub(crate) path: PathBuf,
    /// It stands for the bytes, on any machine.
    pub(crate) key: String,
    pub(crate) derived: Derived,
}

/// An offset, and the bytes that stand there instead.
type Patch = (u64, [u8; 4]);

impl Content {
    pub fn memory(bytes: impl Into<Cow<'static, [u8]>>) -> Self {
        Self(Arc::new(Place::Memory(bytes.into())))
    }

    /// A file on the host, which must still match `metadata` when it has been read.
    pub fn host(path: PathBuf, metadata: &Metadata) -> Self {
        Self(Arc::new(Place::Host { path: path.into(), stamp: metadata.into() }))
    }

    /// The same for a user's own file, which no checksum guards.
    pub fn input(path: HostPath, metadata: &Metadata) -> Self {
        Self(Arc::new(Place::Host { path, stamp: Stamp::strict(metadata) }))
    }

    /// A file that another process may replace or remove, and that is therefore held open. Only so many are: the
    /// others, and those that cannot be opened, are opened when they are read.
    pub fn held(path: PathBuf, metadata: &Metadata) -> Self {
        const MAX_HELD: usize = 64;
        static HELD: Mutex<Vec<Weak<File>>> = Mutex::new(Vec::new());
        let mut held = HELD.lock().unwrap_or_else(PoisonError::into_inner);
        held.retain(|file| file.strong_count() > 0);
        if held.len() < MAX_HELD
            && let Ok(file) = File::open(&path).map(Arc::new)
            && let Ok(opened) = file.metadata()
        {
            held.push(Arc::downgrade(&file));
            return Self::span(&file, 0, opened.len());
        }
        Self::host(path, metadata)
    }

    pub fn span(file: &Arc<File>, offset: u64, size: u64) -> Self {
        static SPANS: AtomicU64 = AtomicU64::new(0);
        let serial = SPANS.fetch_add(1, Ordering::Relaxed);
        Self(Arc::new(Place::Span { file: file.clone(), offset, size, serial, modified: None }))
    }

    pub(crate) fn packed(pack: &Arc<PackFile>, offset: u64, size: u64, modified: Option<u64>) -> Self {
        Self(Arc::new(Place::Packed { pack: pack.clone(), offset, size, modified }))
    }

    /// Where it starts, if it is a span of `file`.
    pub(crate) fn offset_in(&self, file: &Arc<File>) -> Option<u64> {
        match &*self.0 {
            Place::Span { file: own, offset, .. } if Arc::ptr_eq(own, file) => Some(*offset),
            _ => None,
        }
    }

    /// Notes the time of a member that was just read from its archive.
    pub(crate) fn dated(mut self, seconds: Option<u64>) -> Self {
        if let Some(Place::Span { modified, .. }) = Arc::get_mut(&mut self.0) {
            *modified = seconds;
        }
        self
    }

    /// The modification time that the file has on the host or in its archive. It must never reach an image.
    pub fn input_time(&self) -> Option<u64> {
        match &*self.0 {
            Place::Host { stamp, .. } => stamp.modified.0.try_into().ok(),
            Place::Span { modified, .. } | Place::Packed { modified, .. } => *modified,
            Place::Memory(_) | Place::Part { .. } | Place::Patched { .. } | Place::Discarded { .. } => None,
        }
    }

    /// The same file with other `bytes` at `offset`, without reading it. They take the place of any earlier patch.
    pub fn patched(&self, offset: u64, bytes: [u8; 4]) -> Self {
        let base = if let Place::Patched { base, .. } = &*self.0 { base } else { self };
        Self(Arc::new(Place::Patched { base: base.clone(), patch: (offset, bytes) }))
    }

    /// The same bytes, which then stand for themselves in every key.
    pub fn in_memory(&self) -> io::Result<Self> {
        self.head(u64::MAX).map(Self::memory)
    }

    pub fn discarded(size: u64) -> Self {
        Self(Arc::new(Place::Discarded { size }))
    }

    /// A part of these bytes, such as a member of an `ar` archive.
    pub fn slice(&self, offset: u64, size: u64) -> Result<Self> {
        ensure!(offset.saturating_add(size) <= self.size(), "it is cut short");
        Ok(match &*self.0 {
            Place::Memory(bytes) => Self::memory(bytes[offset as usize..][..size as usize].to_vec()),
            Place::Host { path, .. } => {
                Self::span(&Arc::new(path.open().map_err(|error| self.describe(error))?), offset, size)
            }
            Place::Span { file, offset: start, .. } => Self::span(file, start + offset, size),
            Place::Packed { pack, offset: start, .. } => Self::packed(pack, start + offset, size, None),
            Place::Part { path, stamp, offset: start, .. } => {
                Self(Arc::new(Place::Part { path: path.clone(), stamp: stamp.clone(), offset: start + offset, size }))
            }
            Place::Patched { .. } => Self::memory(self.head(offset + size)?.split_off(offset as usize)),
            Place::Discarded { .. } => Self::discarded(size),
        })
    }

    /// Like [`slice`](Self::slice), but a file on the host is not held open. It keeps its key, and must not change.
    pub fn part(&self, offset: u64, size: u64) -> Result<Self> {
        let Place::Host { path, stamp } = &*self.0 else { return self.slice(offset, size) };
        let whole = Place::Part { path: path.clone(), stamp: stamp.clone().into(), offset: 0, size: stamp.size };
        Self(Arc::new(whole)).slice(offset, size)
    }

    pub fn size(&self) -> u64 {
        match &*self.0 {
            Place::Memory(bytes) => bytes.len() as u64,
            Place::Host { stamp, .. } => stamp.size,
            Place::Patched { base, .. } => base.size(),
            Place::Part { size, .. } => *size,
            Place::Span { size, .. } | Place::Packed { size, .. } | Place::Discarded { size } => *size,
        }
    }

    /// Equal for clones only. Clones with equal metadata become hard links.
    pub fn identity(&self) -> usize {
        Arc::as_ptr(&self.0) as usize
    }

    /// Whether it has a clone at the moment. Without one, it is no hard link.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    /// What `make` says of these bytes. For a file of an unpacked archive it is called once, however many images have
    /// the file. So the result must follow from the bytes alone, and its type must be made by no other function.
    pub fn derived<T: Any + Send + Sync + Clone, E>(&self, make: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        match &*self.0 {
            Place::Packed { pack, offset, size, .. } => pack.derived.get_or_make((*offset, *size), make),
            _ => make(),
        }
    }

    /// The same bytes, but no hard link to these.
    pub fn detached(&self) -> Self {
        Self(Arc::new(Place::clone(&self.0)))
    }

    /// Equal for the same bytes in the same place, within this process. It reads no file.
    pub fn fingerprint(&self) -> crate::Digest {
        let mut hasher = Sha256::new();
        self.identify(&mut hasher, SystemTime::UNIX_EPOCH);
        crate::digest::finish(hasher)
    }

    /// The key under which an earlier process may have stored something about these bytes. It reads no file.
    /// Only ever store under [`lasting_key`](Self::lasting_key).
    pub fn lookup_key(&self) -> Option<[u8; 32]> {
        let mut hasher = Self::key_hasher();
        self.identify(&mut hasher, SystemTime::now()).then(|| hasher.finalize().into())
    }

    /// The same key, if it is sure to stand for the bytes that are read after this call, in any later process too.
    /// It may wait for the disk, so call it only when [`lookup_key`](Self::lookup_key) has found nothing.
    pub fn lasting_key(&self) -> Option<[u8; 32]> {
        self.lookup_key().filter(|_| self.settle())
    }

    /// The start of a key for several files, each of which is then added by [`identify`](Self::identify).
    pub fn key_hasher() -> Sha256 {
        Sha256::new_with_prefix(BOOT.as_deref().unwrap_or_default())
    }

    /// Adds what stands for the bytes within this process. Returns whether it may do so in other processes too, as of
    /// `now`. That is enough for looking something up; storing needs [`settle`](Self::settle) as well.
    pub fn identify(&self, hasher: &mut Sha256, now: SystemTime) -> bool {
        let mut add = |kind: &[u8], bytes: &[u8]| [kind, bytes].into_iter().for_each(|part| hasher.update(part));
        match &*self.0 {
            Place::Memory(bytes) => add(b"m", bytes),
            Place::Host { stamp, .. } => add(b"h", &stamp.to_bytes()),
            Place::Span { serial, .. } => add(b"s", &serial.to_le_bytes()),
            Place::Packed { pack, offset, size, .. } => {
                add(b"k", pack.key.as_bytes());
                add(&offset.to_le_bytes(), &size.to_le_bytes());
            }
            Place::Part { stamp, offset, size, .. } => {
                add(b"r", &stamp.to_bytes());
                add(&offset.to_le_bytes(), &size.to_le_bytes());
            }
            Place::Patched { patch: (offset, bytes), .. } => add(b"p", &[&offset.to_le_bytes()[..], bytes].concat()),
            Place::Discarded { .. } => add(b"d", b""),
        }
        match &*self.0 {
            Place::Patched { base, .. } => base.identify(hasher, now),
            Place::Memory(_) | Place::Packed { .. } => true,
            Place::Host { stamp, .. } => stamp.is_older_than(now),
            Place::Part { stamp, .. } => stamp.is_older_than(now),
            Place::Span { .. } | Place::Discarded { .. } => false,
        }
    }

    /// Makes sure that any change to the bytes after this call changes their key. Returns false where nothing can.
    pub fn settle(&self) -> bool {
        match &*self.0 {
            Place::Memory(_) | Place::Packed { .. } => true,
            Place::Host { path, stamp } => settle(path, stamp),
            Place::Part { path, stamp, .. } => settle(path, stamp),
            Place::Patched { base, .. } => base.settle(),
            Place::Span { .. } | Place::Discarded { .. } => false,
        }
    }

    /// A reader that yields exactly `size` bytes, or fails with the file's name.
    pub fn open(&self) -> io::Result<impl Read + Seek + Send + use<>> {
        let (content, patch) = match &*self.0 {
            Place::Patched { base, patch } => (base, Some(*patch)),
            _ => (self, None),
        };
        let opened = match &*content.0 {
            Place::Host { path, .. } | Place::Part { path, .. } => Some(path.open()),
            Place::Packed { pack, .. } => Some(File::open(&pack.path)),
            _ => None,
        };
        let opened = opened.transpose().map_err(|error| content.describe(error))?;
        Ok(Reader { content: content.clone(), patch, opened, position: 0 })
    }

    /// The first `limit` bytes, or all if there are fewer.
    pub fn head(&self, limit: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.size().min(limit) as usize];
        self.open()?.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// All bytes of a file that is expected to be small.
    pub fn read_at_most(&self, limit: u64) -> Result<Vec<u8>> {
        ensure!(self.size() <= limit, "it has {} bytes, and the limit is {limit}", self.size());
        Ok(self.head(limit)?)
    }

    pub fn digest(&self) -> Result<crate::Digest> {
        let mut hashed = crate::digest::Hashing::new(self.open()?);
        io::copy(&mut hashed, &mut io::sink())?;
        Ok(hashed.digest())
    }

    pub fn same_bytes(&self, other: &Self) -> Result<bool> {
        Ok(self.identity() == other.identity() || self.size() == other.size() && self.digest()? == other.digest()?)
    }

    fn describe(&self, error: io::Error) -> io::Error {
        let path = match &*self.0 {
            Place::Host { path, .. } | Place::Part { path, .. } => path.whole(),
            Place::Packed { pack, .. } => pack.path.as_path().into(),
            _ => return error,
        };
        io::Error::new(error.kind(), format!("cannot read {}: {error}", path.display()))
    }
}

struct Reader {
    content: Content,
    patch: Option<Patch>,
    opened: Option<File>,
    position: u64,
}

impl Reader {
    fn read_within_size(&self, buffer: &mut [u8]) -> io::Result<usize> {
        let changed = || io::Error::other("it changed while it was being read, so build again when it is complete");
        let read = match (&*self.content.0, &self.opened) {
            (Place::Memory(bytes), _) => (&bytes[self.position as usize..]).read(buffer)?,
            (Place::Span { file, offset, .. }, _) => file.read_at(buffer, offset + self.position)?,
            (Place::Packed { offset, .. }, Some(file)) => file.read_at(buffer, offset + self.position)?,
            (Place::Part { stamp, offset, size, .. }, Some(file)) => {
                let read = file.read_at(buffer, offset + self.position)?;
                if self.position + read as u64 == *size && !stamp.still_holds(&file.metadata()?) {
                    return Err(changed());
                }
                read
            }
            (Place::Host { stamp, .. }, Some(file)) => {
                let read = file.read_at(buffer, self.position)?;
                if self.position + read as u64 == stamp.size && !stamp.still_holds(&file.metadata()?) {
                    return Err(changed());
                }
                read
            }
            _ => return Err(io::Error::other("the contents of this file were not kept")),
        };
        if read == 0 { Err(changed()) } else { Ok(read) }
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.content.size().saturating_sub(self.position).min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let read = self.read_within_size(&mut buffer[..wanted]).map_err(|error| self.content.describe(error))?;
        for (place, byte) in self.patch.into_iter().flat_map(|(offset, bytes)| (offset..).zip(bytes)) {
            if let Some(index) = place.checked_sub(self.position).filter(|index| *index < read as u64) {
                buffer[index as usize] = byte;
            }
        }
        self.position += read as u64;
        Ok(read)
    }
}

impl Seek for Reader {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(distance) => self.content.size().checked_add_signed(distance),
            SeekFrom::Current(distance) => self.position.checked_add_signed(distance),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    #[test]
    fn an_input_is_changed_by_a_write_whose_time_is_set_back_and_not_by_a_new_link() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("input");
        let file = File::create(&path).unwrap();
        file.write_all_at(b"a", 0).unwrap();
        let content = Content::input(path.clone().into(), &file.metadata().unwrap());
        fs::hard_link(&path, folder.path().join("link")).unwrap();
        assert_eq!(content.head(1).unwrap(), b"a");

        let before = file.metadata().unwrap();
        while !Stamp::from(&before).is_older_than(SystemTime::now()) {
            std::thread::sleep(std::time::Duration::from_millis(20));
        }
        file.write_all_at(b"b", 0).and_then(|()| file.set_modified(before.modified()?)).unwrap();
        assert!(Content::input(path.into(), &before).head(1).unwrap_err().to_string().contains("changed"));
    }

    #[test]
    fn a_patch_shows_however_the_reads_are_cut_and_has_a_key_of_its_own() {
        let plain = Content::memory(&b"0123456789"[..]);
        let patched = plain.patched(3, *b"abcd");
        let mut reader = patched.open().unwrap();
        let mut pieces = [[0; 5]; 2];
        pieces.iter_mut().for_each(|piece| reader.read_exact(piece).unwrap());
        assert_eq!(pieces.as_flattened(), b"012abcd789");
        assert_ne!(patched.lookup_key(), plain.lookup_key());
        assert_ne!(patched.lookup_key(), plain.patched(3, *b"abce").lookup_key());
    }

    #[test]
    fn a_host_file_that_grew_shrank_or_vanished_is_an_error_that_names_it() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("input");
        for (later, cause) in [(Some("longer text"), "changed"), (Some("x"), "changed"), (None, "No such file")] {
            fs::write(&path, "text").unwrap();
            let content = Content::host(path.clone(), &fs::metadata(&path).unwrap());
            later.map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text)).unwrap();
            let error = content.digest().unwrap_err().to_string();
            assert!(error.contains(cause) && error.contains("input"), "{error}");
        }
    }
}
