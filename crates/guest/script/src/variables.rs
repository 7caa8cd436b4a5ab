//! The script's variables, and the environment that its programs get.

use alloc::vec::Vec;
use core::ffi::CStr;
use rustix::fs::{self, Access};
use scratchkit_bare::{exec, files, text};
use scratchkit_syntax::text::split_at_first;

/// That of dash.
const DEFAULT_PATH: &[u8] = b"/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

#[derive(Clone)]
pub(crate) struct Variable {
    name: Vec<u8>,
    value: Option<Vec<u8>>,
    is_exported: bool,
}

pub(crate) struct Variables(Vec<Variable>);

impl Variables {
    pub(crate) fn inherit(environment: &[&CStr]) -> Self {
        let mut variables = Self(Vec::new());
        variables.set(b"PATH", DEFAULT_PATH);
        for entry in environment {
            let (name, value) = split_at_first(entry.to_bytes(), b'=');
            variables.export(name, value);
        }
        variables.set(b"IFS", b" \t\n");
        variables
    }

    pub(crate) fn get(&self, name: &[u8]) -> Option<&[u8]> {
        self.0.iter().find(|variable| variable.name == name)?.value.as_deref()
    }

    pub(crate) fn set(&mut self, name: &[u8], value: &[u8]) {
        self.entry(name).value = Some(value.to_vec());
    }

    /// Without a value, it keeps the one that it has.
    pub(crate) fn export(&mut self, name: &[u8], value: Option<&[u8]>) {
        self.entry(name).is_exported = true;
        if let Some(value) = value {
            self.set(name, value);
        }
    }

    pub(crate) fn unset(&mut self, name: &[u8]) {
        let variable = self.entry(name);
        (variable.value, variable.is_exported) = (None, false);
    }

    pub(crate) fn save(&mut self, name: &[u8]) -> Variable {
        self.entry(name).clone()
    }

    pub(crate) fn restore(&mut self, saved: Variable) {
        let variable = self.entry(&saved.name);
        *variable = saved;
    }

    /// `NAME=value` entries.
    pub(crate) fn environment(&self) -> Vec<Vec<u8>> {
        let exported = self.0.iter().filter(|variable| variable.is_exported);
        exported.filter_map(|variable| Some(text!(variable.name, "=", variable.value.as_ref()?))).collect()
    }

    pub(crate) fn find_program(&self, name: &[u8]) -> Option<Vec<u8>> {
        exec::candidates(name, self.get(b"PATH")).into_iter().find(|file| {
            files::status(file, true).is_ok_and(|stat| files::kind(&stat).is_file())
                && fs::access(&file[..], Access::EXEC_OK).is_ok()
        })
    }

    fn entry(&mut self, name: &[u8]) -> &mut Variable {
        let index = self.0.iter().position(|variable| variable.name == name).unwrap_or_else(|| {
            self.0.push(Variable { name: name.to_vec(), value: None, is_exported: false });
            self.0.len() - 1
        });
        &mut self.0[index]
    }
}
