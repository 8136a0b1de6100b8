//! The compiler's options.

use std::ffi::CString;
use std::path::Path;

use crate::safe::Version;
use crate::safe::error::{Result, error};

/// The most bytes of options accepted.
const MAX_OPTIONS: usize = 64 << 10;

/// The options that a link takes too (§5.8.7.2), where drivers look for them once more.
const FOR_LINK: [BuildFlag; 5] = [
    BuildFlag::DenormsAreZero,
    BuildFlag::FastRelaxedMath,
    BuildFlag::FiniteMathOnly,
    BuildFlag::NoSignedZeros,
    BuildFlag::UnsafeMathOptimizations,
];

/// A switch of the OpenCL C compiler.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BuildFlag {
    /// `-cl-fast-relaxed-math`: give up IEEE 754 rules for speed.
    FastRelaxedMath,
    /// `-cl-finite-math-only`: assume that no value is NaN or infinite.
    FiniteMathOnly,
    /// `-cl-unsafe-math-optimizations`: allow rewrites that change results.
    UnsafeMathOptimizations,
    /// `-cl-mad-enable`: let `a * b + c` be less exact.
    MadEnable,
    /// `-cl-no-signed-zeros`: ignore the sign of zero.
    NoSignedZeros,
    /// `-cl-denorms-are-zero`: let denormal numbers become zero.
    DenormsAreZero,
    /// `-cl-single-precision-constant`: make `1.0` a `float`.
    SinglePrecisionConstant,
    /// `-cl-fp32-correctly-rounded-divide-sqrt`, since OpenCL 1.2.
    CorrectlyRoundedDivideSqrt,
    /// `-cl-uniform-work-group-size`: the range is a multiple of the local size. Since OpenCL 2.0.
    UniformWorkGroupSize,
    /// `-cl-opt-disable`: do not optimise.
    NoOptimization,
    /// `-g`: keep debug information. Since OpenCL 2.0.
    DebugInfo,
    /// `-w`: suppress warnings.
    NoWarnings,
    /// `-Werror`: fail on any warning.
    WarningsAsErrors,
}

impl BuildFlag {
    #[inline]
    pub(super) fn as_str(self) -> &'static str {
        match self {
            Self::FastRelaxedMath => "-cl-fast-relaxed-math",
            Self::FiniteMathOnly => "-cl-finite-math-only",
            Self::UnsafeMathOptimizations => "-cl-unsafe-math-optimizations",
            Self::MadEnable => "-cl-mad-enable",
            Self::NoSignedZeros => "-cl-no-signed-zeros",
            Self::DenormsAreZero => "-cl-denorms-are-zero",
            Self::SinglePrecisionConstant => "-cl-single-precision-constant",
            Self::CorrectlyRoundedDivideSqrt => "-cl-fp32-correctly-rounded-divide-sqrt",
            Self::UniformWorkGroupSize => "-cl-uniform-work-group-size",
            Self::NoOptimization => "-cl-opt-disable",
            Self::DebugInfo => "-g",
            Self::NoWarnings => "-w",
            Self::WarningsAsErrors => "-Werror",
        }
    }
}

/// Options, each of which stays one option however a driver splits them.
#[derive(Clone, Debug, Default)]
pub(super) struct Options {
    words: Vec<String>,
    /// An include path that needed quotes, which not every driver understands.
    pub(super) quoted_path: Option<String>,
}

impl Options {
    #[inline]
    pub(super) fn push_word(&mut self, word: &str) -> Result<()> {
        if !word.starts_with('-') || !word.chars().all(is_plain) {
            return Err(error!(
                InvalidInput,
                "{word:?} is not one option: it must start with `-`, and hold no blank, quote or backslash"
            ));
        }
        // PoCL crashes on a last `-D`, rusticl on a `-`, and Oclgrind reads standard input for that.
        if word.len() <= 2 && !matches!(word, "-g" | "-w") {
            return Err(error!(
                InvalidInput,
                "{word:?} is not one option: join its value to it, as in `-O2`"
            ));
        }
        // PoCL expands these into a buffer that has room for each only once.
        if word == "-g" || word.starts_with("-cl-") {
            self.words.retain(|earlier| earlier != word);
        }
        self.words.push(word.to_owned());
        Ok(())
    }

    #[inline]
    pub(super) fn push_language(&mut self, version: Version) {
        self.words
            .push(format!("-cl-std=CL{}.{}", version.major(), version.minor()));
    }

    #[inline]
    pub(super) fn push_include_dir(&mut self, path: &Path) -> Result<()> {
        let refuse = |cause| {
            error!(
                InvalidInput,
                "cannot pass the include path {path:?}: {cause}; give its files to `header`, or \
                 use a link with a plain name"
            )
        };
        // An absolute path is not empty, cannot pass for an option, and keeps its meaning.
        let absolute =
            std::path::absolute(path).map_err(|_| refuse("it is empty or unreachable"))?;
        let text = absolute.to_str().ok_or_else(|| refuse("it is not UTF-8"))?;
        #[cfg(windows)]
        let text = &with_slashes(text);
        if !text.chars().all(|c| matches!(c, ' ' | '\'') || is_plain(c)) {
            return Err(refuse(
                "drivers disagree on double quotes, backslashes and control characters",
            ));
        }
        // The closing quote would join the last part.
        if format!("{text}\"")
            .split(' ')
            .skip(1)
            .any(|word| word.starts_with('-') && word != "-")
        {
            return Err(refuse(
                "a driver that splits at blanks would take a part for an option",
            ));
        }
        if text.contains([' ', '\'']) {
            self.words.push(format!("-I \"{text}\""));
            self.quoted_path = Some(text.to_owned());
        } else {
            self.words.push(format!("-I {text}"));
        }
        Ok(())
    }

    #[inline]
    pub(super) fn has_folders(&self) -> bool {
        self.words.iter().any(|word| word.starts_with("-I"))
    }

    pub(super) fn allow_warnings(&mut self) {
        self.words.retain(|word| !word.starts_with("-Werror"));
    }

    pub(super) fn has(&self, flag: BuildFlag) -> bool {
        self.words.iter().any(|word| word == flag.as_str())
    }

    pub(super) fn chooses_language(&self) -> bool {
        self.words.iter().any(|word| word.starts_with("-cl-std="))
    }

    #[inline]
    pub(super) fn for_link(&self) -> Vec<&'static str> {
        let is_set = |flag: &&str| self.words.iter().any(|word| word == flag);
        FOR_LINK
            .map(BuildFlag::as_str)
            .into_iter()
            .filter(is_set)
            .collect()
    }

    #[cfg(feature = "cache")]
    pub(super) fn words(&self) -> &[String] {
        &self.words
    }

    /// The options as the driver takes them, with or without the request for parameter info, and
    /// with or without `-w` and `-Werror`.
    pub(super) fn text(&self, parameter_info: bool, warning_flags: bool) -> Result<CString> {
        let mut text = String::from(if parameter_info {
            "-cl-kernel-arg-info"
        } else {
            ""
        });
        for word in &self.words {
            if warning_flags || !matches!(word.as_str(), "-w" | "-Werror") {
                text += if text.is_empty() { "" } else { " " };
                text += word;
            }
        }
        let text = CString::new(text)
            .ok()
            .filter(|text| text.count_bytes() <= MAX_OPTIONS);
        text.ok_or_else(|| {
            error!(
                InvalidInput,
                "the options are over the limit of {MAX_OPTIONS} bytes"
            )
        })
    }
}

#[inline]
fn is_plain(c: char) -> bool {
    !(c.is_whitespace() || c.is_control() || matches!(c, '"' | '\'' | '\\'))
}

/// An absolute path of Windows, as compilers take it.
#[cfg(any(windows, test))]
pub(super) fn with_slashes(path: &str) -> String {
    let path = path.replace('\\', "/");
    match path.strip_prefix("//?/") {
        Some(rest) if rest.get(1..2) == Some(":") => rest.to_owned(),
        Some(rest)
            if rest
                .get(..4)
                .is_some_and(|s| s.eq_ignore_ascii_case("UNC/")) =>
        {
            format!("//{}", &rest[4..])
        }
        // A volume's name has no other form.
        _ => path,
    }
}
