//! Building a program once more with text around its source, to put questions to the compiler.

use super::{CompiledProgram, Program, ProgramBuilder, Recipe};
use crate::safe::ErrorKind;
use crate::safe::error::{Result, error};

impl Program {
    pub(super) fn remember(&self, recipe: Recipe) {
        self.0.recipe.get_or_init(|| recipe);
    }

    /// The source of each part, where there is one. A program that was not linked has one part.
    fn sources(&self) -> Vec<Option<&ProgramBuilder>> {
        let mut builders = match self.0.recipe.get() {
            Some(Recipe::Built(builder)) => vec![Some(&**builder)],
            Some(Recipe::Linked(parts)) => parts.iter().map(CompiledProgram::builder).collect(),
            None => Vec::new(),
        };
        for builder in &mut builders {
            builder.take_if(|builder| builder.source.is_empty());
        }
        builders
    }

    /// The part whose source declares a kernel, whose name is an identifier.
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
                Err(error) if error.kind() == ErrorKind::Build => return Ok(Some(part)),
                compiled => drop(compiled?),
            }
        }
        Ok(None)
    }

    /// The program again, with text before and after the source of a part.
    pub(crate) fn rebuild(&self, part: usize, before: &str, after: &str) -> Result<Self> {
        let builder = self.sources().get(part).copied().flatten();
        let builder = builder.ok_or_else(|| error!(Unsupported, "the program has no source"))?;
        let mut builder = builder.surrounded(before, after)?;
        // An appended kernel's parameters are known, and asking doubles each failed build.
        builder.asks_for_parameters = after.is_empty();
        let Some(Recipe::Linked(parts)) = self.0.recipe.get() else {
            return builder.build();
        };
        let (changed, mut parts) = (builder.compile()?, Vec::from_iter(parts));
        parts[part] = &changed;
        Self::link(self.context(), &parts)
    }
}

impl ProgramBuilder {
    fn surrounded(&self, before: &str, after: &str) -> Result<Self> {
        let mut builder = self.clone();
        builder.source.definitions().insert_str(0, before);
        // The source's last line may end with a backslash.
        builder.source.push(None, "\n")?;
        builder.source.push(None, after)?;
        builder.options.allow_warnings();
        Ok(builder)
    }
}
