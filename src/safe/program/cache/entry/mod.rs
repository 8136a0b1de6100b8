//! The format of an entry.
//!
//! A number is 8 bytes, little-endian. Bytes, text and lists start with their length as a number.
//!
//! | Part | Content |
//! |---|---|
//! | Header | `dynclbin`, the format's version as a number, and the key's 32 bytes |
//! | Binaries | A list of bytes, one for each device |
//! | Logs | A list of the device's name and the text |
//! | Kernels | A list, in order of name, of the name and a list of parameters |
//! | A parameter | Name, type name, and as numbers address space, access and qualifiers |
//! | Checksum | SHA-256 of all that comes before |
//!
//! The measured layouts of a program's types are an entry of their own, as its one binary.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use sha2::{Digest, Sha256};

use super::VERSION;
use super::key::Key;
use crate::safe::{AccessQualifier, AddressSpace, BuildLog, Parameter, TypeQualifiers};

const MAGIC: &[u8; 8] = b"dynclbin";

/// A built program.
#[derive(Debug, PartialEq)]
pub(super) struct Entry {
    pub(super) binaries: Vec<Vec<u8>>,
    pub(super) report: Report,
}

/// What the compiler told of a program, and a binary may not.
#[derive(Debug, Default, PartialEq)]
pub(in crate::safe::program) struct Report {
    pub(in crate::safe::program) logs: Vec<BuildLog>,
    /// By kernel, for those whose parameters are known.
    pub(super) parameters: BTreeMap<String, Vec<Parameter>>,
}

impl Entry {
    pub(super) fn to_bytes(&self, key: &Key) -> Vec<u8> {
        let mut out = Writer([&MAGIC[..], &VERSION.to_le_bytes(), &key.0].concat());
        out.list(&self.binaries, |out, binary| out.bytes(binary));
        out.list(&self.report.logs, |out, log| {
            out.bytes(&log.device);
            out.bytes(&log.text);
        });
        out.list(&self.report.parameters, |out, (kernel, parameters)| {
            out.bytes(kernel);
            out.list(parameters, Writer::parameter);
        });
        let checksum = Sha256::digest(&out.0);
        out.0.extend(checksum);
        out.0
    }

    /// Accepts only what [`Entry::to_bytes`] gives for this key.
    pub(super) fn parse(bytes: &[u8], key: &Key) -> Result<Self, &'static str> {
        const DAMAGED: &str = "it is damaged";
        let (content, checksum) = bytes.split_last_chunk::<32>().ok_or(DAMAGED)?;
        let mut reader = Reader(content);
        if reader.array() != Some(MAGIC) || reader.number() != Some(VERSION) {
            return Err("it has another format");
        }
        if Sha256::digest(content)[..] != *checksum {
            return Err(DAMAGED);
        }
        if reader.array() != Some(&key.0) {
            return Err("it is for another program");
        }
        reader.entry().ok_or(DAMAGED)
    }
}

struct Writer(Vec<u8>);

impl Writer {
    fn number(&mut self, number: u64) {
        self.0.extend(number.to_le_bytes());
    }

    fn bytes(&mut self, bytes: impl AsRef<[u8]>) {
        self.number(bytes.as_ref().len() as u64);
        self.0.extend(bytes.as_ref());
    }

    fn list<L>(&mut self, list: L, write: impl Fn(&mut Self, L::Item))
    where
        L: IntoIterator<IntoIter: ExactSizeIterator>,
    {
        let items = list.into_iter();
        self.number(items.len() as u64);
        items.for_each(|item| write(self, item));
    }

    fn parameter(&mut self, parameter: &Parameter) {
        self.bytes(&parameter.name);
        self.bytes(&parameter.type_name);
        self.number(parameter.address_space.as_raw().into());
        self.number(parameter.access.as_raw().into());
        self.number(parameter.qualifiers.bits());
    }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn array<const N: usize>(&mut self) -> Option<&'a [u8; N]> {
        self.0.split_off(..N)?.try_into().ok()
    }

    fn number<T: TryFrom<u64>>(&mut self) -> Option<T> {
        u64::from_le_bytes(*self.array()?).try_into().ok()
    }

    fn bytes(&mut self) -> Option<Vec<u8>> {
        let length: usize = self.number()?;
        Some(self.0.split_off(..length)?.to_vec())
    }

    fn text(&mut self) -> Option<String> {
        String::from_utf8(self.bytes()?).ok()
    }

    /// The list grows as items are read, so a false length reserves no memory.
    fn list<T>(&mut self, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.number::<u64>()?).map(|_| read(self)).collect()
    }

    fn parameter(&mut self) -> Option<Parameter> {
        Some(Parameter {
            name: self.text()?,
            type_name: self.text()?,
            address_space: AddressSpace::from_raw(self.number()?),
            access: AccessQualifier::from_raw(self.number()?),
            qualifiers: TypeQualifiers::from_bits_retain(self.number()?),
        })
    }

    fn entry(mut self) -> Option<Entry> {
        let binaries = self.list(Self::bytes)?;
        let logs = self.list(|this| {
            let (device, text) = (this.text()?, this.text()?);
            Some(BuildLog { device, text })
        })?;
        let kernels = self.list(|this| Some((this.text()?, this.list(Self::parameter)?)))?;
        if !self.0.is_empty() || !kernels.is_sorted_by(|a, b| a.0 < b.0) {
            return None;
        }
        let parameters = kernels.into_iter().collect();
        let report = Report { logs, parameters };
        Some(Entry { binaries, report })
    }
}
