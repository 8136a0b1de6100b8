//! Building a program once more with text around its source, to put questions to the compiler.

use super::advice::logs;
use super::lines::split_word;
use super::{CompiledProgram, Program, ProgramBuilder, Recipe};
use crate::safe::error::{Error, Result, error};

/// What diagnostics call the file that a question is in, before the question's number.
pub(crate) const QUESTION_FILE: &str = "dyncl_question_";

/// Names come from the app and the driver, and only identifiers may get into the text.
#[inline]
pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_in_word)
}

#[inline]
fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The numbers of the questions that the errors of a failed build point into.
#[inline]
pub(crate) fn blamed_questions(error: &Error) -> Vec<usize> {
    let mut numbers = Vec::new();
    for line in logs(error).split('\n') {
        if line.contains("error:")
            && !line.contains("warning:")
            && let Some((_, rest)) = line.split_once(QUESTION_FILE)
            && let Ok(number) = split_word(rest).0.parse()
        {
            numbers.push(number);
        }
    }
    numbers
}

impl Program {
    #[inline]
    pub(super) fn remember(&self, recipe: Recipe) {
        self.0.recipe.get_or_init(|| recipe);
    }

    /// The source of each part, where there is one. A program that was not linked has one part.
    #[inline]
    fn sources(&self) -> Vec<Option<&ProgramBuilder>> {
        let mut builders = match self.0.recipe.get() {
            Some(Recipe::Built(builder)) => vec![Some(&**builder)],
            Some(Recipe::Linked(parts, _)) => parts.iter().map(CompiledProgram::builder).collect(),
            None => Vec::new(),
        };
        for builder in &mut builders {
            builder.take_if(|builder| builder.source.is_empty());
        }
        builders
    }

    /// The part that a kernel's types are to be checked against: the only one, or the only one whose
    /// source has the kernel's name. There is none if the app has turned the check off.
    #[inline]
    pub(crate) fn part_to_check(&self, kernel: &str) -> Option<usize> {
        let (sources, mut found) = (self.sources(), None);
        for (part, builder) in sources.iter().enumerate() {
            let Some(builder) = builder else { continue };
            let has_name =
                || (builder.source.text().split(|c| !is_in_word(c))).any(|word| word == kernel);
            if (sources.len() == 1 || has_name()) && found.replace(part).is_some() {
                return None;
            }
        }
        found.filter(|&part| sources[part].is_some_and(|builder| builder.checks_types))
    }

    /// The part whose source declares a kernel, whose name is an identifier. The compiler is asked.
    #[cfg(feature = "verify")]
    #[inline]
    pub(crate) fn part_with(&self, kernel: &str) -> Result<Option<usize>> {
        let sources = self.sources();
        for (part, builder) in sources.iter().enumerate() {
            let Some(builder) = builder else { continue };
            if sources.len() == 1 {
                return Ok(Some(part));
            }
            // A type cannot have the name of a function.
            let clashing = builder.surrounded("", &format!("typedef int {kernel};"))?;
            match clashing.compile_once(false) {
                Err(error) if error.kind() == crate::ErrorKind::Build => return Ok(Some(part)),
                compiled => drop(compiled?),
            }
        }
        Ok(None)
    }

    /// The program again, with text before and after the source of a part.
    #[inline]
    pub(crate) fn rebuild(&self, part: usize, before: &str, after: &str) -> Result<Self> {
        self.build_in_place_of(part, self.surrounded(part, before, after)?)
    }

    #[inline]
    pub(super) fn surrounded(
        &self,
        part: usize,
        before: &str,
        after: &str,
    ) -> Result<ProgramBuilder> {
        let builder = self.sources().get(part).copied().flatten();
        let builder = builder.ok_or_else(|| error!(Unsupported, "the program has no source"))?;
        builder.surrounded(before, after)
    }

    #[inline]
    pub(super) fn build_in_place_of(&self, part: usize, builder: ProgramBuilder) -> Result<Self> {
        match self.0.recipe.get() {
            Some(Recipe::Linked(parts, relink)) => relink(parts, part, builder),
            _ => builder.build(),
        }
    }
}

impl ProgramBuilder {
    #[inline]
    fn surrounded(&self, before: &str, after: &str) -> Result<Self> {
        let mut builder = self.clone();
        builder.source.definitions().insert_str(0, before);
        // The source's last line may end with a backslash.
        builder.source.push(None, "\n")?;
        builder.source.push(None, after)?;
        builder.options.allow_warnings();
        // An appended kernel's parameters are known, and asking doubles each failed build.
        builder.asks_for_parameters = after.is_empty();
        builder.checks_types = false;
        Ok(builder)
    }
}
