//! Finding the layouts of a program's types, all with one more build.
//!
//! C cannot list a struct's fields, but it can set them all: `{ -3, -3, ... }` goes through every number
//! in order, within arrays, vectors and inner structs too. So each type gets such *samples*, which a
//! kernel copies out, and `layout.rs` reads the kind and place of each number from the bytes. No Rust
//! type is involved, so the result serves every launch, and a cache can keep it.

use std::fmt::Write;

use super::layout::{Layout, SAMPLE_VALUES, numbers_in};
use super::rebuild::{QUESTION_FILE, blamed_questions};
use super::source::NO_WARNINGS;
use super::{Program, ProgramBuilder};
use crate::safe::ErrorKind;
use crate::safe::driver::Quirk;
use crate::safe::error::{Result, error};

/// It takes one zeroed buffer of words, and has a work-item for each. It only copies one constant there,
/// as the time that llvmpipe takes to compile a kernel grows with the square of its length.
///
/// The constant opens with a row of words for itself and one for each type. The samples follow.
///
/// | Row | Words |
/// |---|---|
/// | The first | [`MARK`], 1 if the source has a union, of which a sample sets only one member, and the offset of a second mark behind all samples |
/// | A type's | Its size or 0, 1 if it is a struct, and the offsets of its two samples |
pub(crate) const MEASURING_KERNEL: &str = "dyncl_measure";

const ROW: usize = 16;
/// The first shows that the kernel has run, and the second that no sample is misplaced.
const MARK: usize = 0x600D;
/// Of a larger type only the size is found, as constant memory is scarce.
const MAX_SAMPLE: usize = 512;
/// The bytes for the first samples of all types. A device may have only 64 KiB of constant memory.
const ALL_SAMPLES: usize = 16 << 10;
/// The most that the samples of one type take, with the padding before each.
const MAX_SAMPLES: usize = 4 * MAX_SAMPLE;

/// Goes before the source, whose macros may give any plain name another meaning. Each `union` there
/// advances `__COUNTER__`. A sample is a struct around its type, so that C ignores the values that are
/// left over. The classes 12 and 13 are those of a struct and a union.
const PREAMBLE: &str = r#"#pragma clang diagnostic ignored "-Wint-conversion"
typedef char dyncl_char;
typedef unsigned int dyncl_word;
struct dyncl_no_sample { dyncl_char dyncl_it; };
enum { dyncl_first_count = __COUNTER__ };
#define DYNCL_HOLDER(T) struct T##_holder { T dyncl_it; };
#define DYNCL_SAMPLE(T) __typeof__(__builtin_choose_expr(sizeof(T) <= DYNCL_MAX_SAMPLE, \
    (0, *(__global struct T##_holder *)0), (0, *(__global struct dyncl_no_sample *)0)))
#define DYNCL_ROW(T) { sizeof(T), __builtin_classify_type(*(__global T *)0) / 2 == 6, \
    __builtin_offsetof(struct dyncl_all, T##_0), __builtin_offsetof(struct dyncl_all, T##_1) }
#define DYNCL_DROP(x)
#define DYNCL_EXPAND(x) DYNCL_DROP(x)
#define union union DYNCL_EXPAND(__COUNTER__)
"#;

/// Runs [`MEASURING_KERNEL`] of a program on so many bytes, and returns those.
type Run<'a> = &'a dyn Fn(&Program, usize) -> Result<Vec<u8>>;

impl Program {
    /// Adds the layouts of one or more `types`, which a part of the program declares. Each name is one or
    /// more identifiers. A type that can have no sample, such as a sampler, is left out.
    #[inline]
    pub(crate) fn measure(
        &self,
        part: usize,
        types: &[String],
        run: Run<'_>,
        layouts: &mut Vec<Layout>,
    ) -> Result<()> {
        let size = (types.len() + 1) * (ROW + MAX_SAMPLES);
        let measure = || {
            let build = |left_out: &[usize]| {
                self.build_in_place_of(part, self.measuring(part, types, left_out)?.uncached())
            };
            let program = match build(&[]) {
                Err(error) if error.kind() == ErrorKind::Build => {
                    let blamed = blamed_questions(&error);
                    if blamed.is_empty() {
                        return Err(error);
                    }
                    build(&blamed)?
                }
                built => built?,
            };
            Some(run(&program, size)?)
                .filter(|output| word(output, 0, 0) == MARK)
                .ok_or_else(|| {
                    error!(
                        BadAnswer,
                        "the device did not run the kernel that measures them"
                    )
                })
        };
        let output = self.measuring(part, types, &[])?.cached_output(&measure)?;
        let has_union = word(&output, 0, 1) != 0;
        let is_in_place = word(&output, 0, word(&output, 0, 2) / 4) == MARK;
        for (row, name) in (1..).zip(types) {
            let (size, is_struct) = (word(&output, row, 0), word(&output, row, 1) != 0);
            let is_known = is_in_place && size <= max_sample(types) && !(is_struct && has_union);
            let samples = [2, 3].map(|place| {
                let rest = output.get(word(&output, row, place)..).filter(|_| is_known);
                rest.and_then(|rest| rest.get(..size)).unwrap_or_default()
            });
            if size > 0 {
                let (name, numbers) = (name.clone(), numbers_in(samples));
                layouts.push(Layout {
                    part,
                    name,
                    size,
                    is_struct,
                    numbers,
                });
            }
        }
        Ok(())
    }

    #[inline]
    fn measuring(
        &self,
        part: usize,
        types: &[String],
        left_out: &[usize],
    ) -> Result<ProgramBuilder> {
        let mut text = String::from("#undef union\n");
        if self.context().has(Quirk::CrashesOnPointerConstants) {
            // A sample then sets no pointer: its type is blamed, and left out.
            text += "#pragma clang diagnostic error \"-Wint-conversion\"\n";
        }
        for (sample, value) in SAMPLE_VALUES.into_iter().enumerate() {
            // NVIDIA's compiler takes the bits of an `int` for a whole vector of that size.
            let values = format!("(dyncl_char){value},").repeat(MAX_SAMPLE);
            let _ = writeln!(text, "#define DYNCL_VALUES_{sample} {values}");
        }
        let (mut fields, mut rows, mut samples) = (String::new(), String::new(), String::new());
        for (number, name) in types.iter().enumerate() {
            if left_out.contains(&number) {
                rows += "{ 0 },\n";
                continue;
            }
            let (ty, line) = (
                format!("dyncl_type_{number}"),
                format!("#line 1 \"{QUESTION_FILE}{number}\""),
            );
            // The driver's names are already expanded, so no macro may change them.
            let last = name.rsplit(' ').next().unwrap_or_default();
            let _ = writeln!(
                text,
                "{line}\n#undef {last}\ntypedef {name} {ty};\nDYNCL_HOLDER({ty})"
            );
            let _ = writeln!(fields, "{line}\nDYNCL_SAMPLE({ty}) {ty}_0, {ty}_1;");
            let _ = writeln!(rows, "{line}\nDYNCL_ROW({ty}),");
            let _ = writeln!(
                samples,
                "{line}\n{{ DYNCL_VALUES_0 }}, {{ DYNCL_VALUES_1 }},"
            );
        }
        let (count, end) = (types.len() + 1, "#line 1 \"dyncl_end\"");
        let copy = match self.context().has(Quirk::PacksConstantVectors) {
            // Unrolled, each word is a number in the code, which the optimiser takes from the right place.
            true => "if (dyncl_i == 0) {
#pragma unroll
    for (int dyncl_k = 0; dyncl_k < dyncl_len; dyncl_k++) dyncl_out[dyncl_k] = dyncl_all.dyncl_words[dyncl_k];
}",
            false => "dyncl_out[dyncl_i] = dyncl_all.dyncl_words[dyncl_i % dyncl_len];",
        };
        let _ = write!(
            text,
            "{end}
struct dyncl_all {{ dyncl_word dyncl_rows[{count}][4];\n{fields}{end}\ndyncl_word dyncl_mark; }};
enum {{ dyncl_len = sizeof(struct dyncl_all) / 4 }};
__constant union {{ struct dyncl_all dyncl_it; dyncl_word dyncl_words[dyncl_len]; }} dyncl_all = {{ {{
{{ {{ {MARK}, __COUNTER__ > dyncl_first_count + 1, __builtin_offsetof(struct dyncl_all, dyncl_mark) }},
{rows}}},\n{samples}{end}\n{MARK} }} }};
__kernel void {MEASURING_KERNEL}(__global dyncl_word *dyncl_out) {{
    dyncl_word dyncl_i = get_global_id(0);
    {copy}
}}
"
        );
        let most = max_sample(types);
        let preamble = format!("{NO_WARNINGS}#define DYNCL_MAX_SAMPLE {most}\n{PREAMBLE}");
        self.surrounded(part, &preamble, &text)
    }
}

#[inline]
fn max_sample(types: &[String]) -> usize {
    MAX_SAMPLE.min(ALL_SAMPLES / types.len())
}

/// The word at this place in a row, or 0.
#[inline]
fn word(output: &[u8], row: usize, place: usize) -> usize {
    let bytes = (output.get(row * ROW + 4 * place..)).and_then(<[u8]>::first_chunk);
    bytes.map_or(0, |&bytes| u32::from_le_bytes(bytes) as usize)
}

impl ProgramBuilder {
    #[inline]
    fn uncached(self) -> Self {
        Self {
            #[cfg(feature = "cache")]
            cache: None,
            ..self
        }
    }

    #[inline]
    fn cached_output(&self, run: &dyn Fn() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        #[cfg(feature = "cache")]
        if let Some(cache) = &self.cache {
            return cache.output(self, run);
        }
        run()
    }
}
