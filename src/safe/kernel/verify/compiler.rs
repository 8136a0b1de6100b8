//! Having the driver's compiler answer questions, many with one build.

use std::collections::HashMap;
use std::mem;

use super::question::{self, ENUM, KERNEL, Place, Question, Topic};
use crate::safe::error::{Result, error};
use crate::safe::kernel::builtin::Builtin;
use crate::safe::program::blamed_questions;
use crate::safe::{ErrorKind, Program, Queue};

/// What a compiler has said of a program.
///
/// A question that is new gets no answer, and is noted. [`Compiler::settle`] puts those to the
/// compiler, and has the asking code run again until it has no new ones.
pub(super) struct Compiler<'a> {
    program: &'a Program,
    /// For each device of the context. There are none if the question does not compile.
    answers: HashMap<Question, Vec<[u32; 3]>>,
    open: Vec<Question>,
    /// The one that answers are given for.
    device: usize,
    /// Whether Clang's built-ins name a type outright. Without them, each guess is a question.
    has_builtins: bool,
}

/// The type at a [`Place`].
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub(super) size: usize,
    /// From the start of the parameter's element. It is 0 for an element of an array.
    pub(super) offset: usize,
    pub(super) builtin: Option<Builtin>,
    pub(super) is_enum: bool,
}

impl<'a> Compiler<'a> {
    pub(super) fn new(program: &'a Program) -> Self {
        Self {
            program,
            answers: HashMap::new(),
            open: Vec::new(),
            device: 0,
            has_builtins: true,
        }
    }

    /// What `ask` gives for each device, once all its questions are answered.
    pub(super) fn settle<T>(&mut self, mut ask: impl FnMut(&mut Self) -> T) -> Result<Vec<T>> {
        loop {
            let mut results = Vec::new();
            for device in 0..self.program.context().devices().len() {
                self.device = device;
                results.push(ask(self));
            }
            let open = mem::take(&mut self.open);
            let Some(Question(Place { part, .. }, _)) = open.first() else {
                return Ok(results);
            };
            let batch: Vec<_> = open.iter().filter(|own| own.0.part == *part).collect();
            match self.answer(*part, &batch) {
                Err(error) if error.kind() == ErrorKind::Build && self.has_builtins => {
                    log::debug!("verifying without the compiler's built-ins: {error}");
                    self.has_builtins = false;
                    self.answers.clear();
                }
                done => done.map_err(|error| error.about(format_args!("cannot verify")))?,
            }
        }
    }

    /// Whether the answer is yes.
    pub(super) fn says(&mut self, place: &Place, topic: Topic) -> bool {
        self.numbers(place, topic)
            .is_some_and(|[first, ..]| first > 0)
    }

    /// There are none if the question is new, or does not compile.
    fn numbers(&mut self, place: &Place, topic: Topic) -> Option<[u32; 3]> {
        let question = Question(place.clone(), topic);
        let answers = self.answers.get(&question);
        if answers.is_none() && !self.open.contains(&question) {
            self.open.push(question);
        }
        answers?.get(self.device).copied()
    }

    /// The type at a place, or `None` if it has none with a size. A right `guess` saves builds.
    pub(super) fn layout(&mut self, place: &Place, guess: Option<Builtin>) -> Option<Layout> {
        let [size, offset, number] = match place.builtin() {
            Some(builtin) => [builtin.size() as u32, 0, question::number(builtin)],
            None => self.numbers(place, Topic::Layout)?,
        };
        let named = (number % ENUM)
            .checked_sub(1)
            .and_then(|n| Builtin::all().nth(n as usize));
        let size = size as usize;
        Some(Layout {
            size,
            offset: offset as usize,
            builtin: named.or_else(|| self.find_builtin(place, size, guess)),
            is_enum: number >= ENUM,
        })
    }

    fn find_builtin(
        &mut self,
        place: &Place,
        size: usize,
        guess: Option<Builtin>,
    ) -> Option<Builtin> {
        if self.has_builtins {
            return None;
        }
        if let Some(guess) = guess {
            let is_known = self
                .answers
                .contains_key(&Question(place.clone(), Topic::Is(guess)));
            if self.says(place, Topic::Is(guess)) || !is_known {
                return Some(guess);
            }
        }
        let lanes = self.numbers(place, Topic::Lanes)?[0] as usize;
        let mut candidates =
            Builtin::all().filter(|own| own.size() == size && own.lane().size() * lanes == size);
        candidates.find(|&own| self.says(place, Topic::Is(own)))
    }

    /// Fails with `Build` only if the compiler cannot even tell what an `int` is.
    fn answer(&mut self, part: usize, batch: &[&Question]) -> Result<()> {
        let Some(int) = Place::root(part, "int") else {
            return Ok(());
        };
        let control = Question(int, Topic::Layout);
        let all = [&[&control], batch].concat();
        let text = question::kernel(&all, self.has_builtins);
        let error = match self.program.rebuild(part, &question::preamble(), &text) {
            Ok(program) => return self.run(&program, &all),
            Err(error) if error.kind() == ErrorKind::Build => error,
            Err(error) => return Err(error),
        };
        let blamed = blamed_questions(&error);
        if batch.is_empty() || blamed.contains(&0) {
            return Err(error);
        }
        let mut rest = Vec::new();
        for (index, &question) in (1..).zip(batch) {
            match blamed.contains(&index) {
                true => drop(self.answers.insert(question.clone(), Vec::new())),
                false => rest.push(question),
            }
        }
        match rest[..] {
            [] => Ok(()),
            _ if rest.len() < batch.len() => self.answer(part, &rest),
            // The log names no question, so they are tried in halves.
            [only] => {
                if !self.answers.contains_key(&control) {
                    self.answer(part, &[])?;
                }
                self.answers.insert(only.clone(), Vec::new());
                Ok(())
            }
            _ => rest
                .chunks(rest.len().div_ceil(2))
                .try_for_each(|half| self.answer(part, half)),
        }
    }

    /// Takes the answers from the kernel, of which the first is the size of an `int`.
    fn run(&mut self, program: &Program, questions: &[&Question]) -> Result<()> {
        let (mut kernel, mut by_device) = (program.kernel(KERNEL)?, Vec::new());
        for device in program.context().devices() {
            let queue = Queue::builder(program.context()).device(device).build()?;
            let mut out = queue.upload(&vec![[0_u32; 3]; questions.len()])?;
            // SAFETY: the kernel is ours. It stores three numbers for each question, and only
            // measures the app's types.
            unsafe { queue.launch(&mut kernel, 1, (&mut out,))? };
            let numbers = queue.download(&out)?;
            if numbers[0][0] != 4 {
                let name = &device.gate().name;
                return Err(error!(
                    BadAnswer,
                    "{name:?} did not run the kernel that measures types"
                ));
            }
            by_device.push(numbers);
        }
        for (index, &question) in questions.iter().enumerate() {
            let answers = by_device.iter().map(|numbers| numbers[index]).collect();
            self.answers.insert(question.clone(), answers);
        }
        Ok(())
    }
}
