//! What to do about a failed build, where the compiler's log does not say.

use super::options::Options;
use crate::safe::error::Error;
use crate::safe::text::mentions;

/// How the names begin that OpenCL C has only from 2.0 on.
const SINCE_2_0: &str = "atomic_compare_exchange atomic_exchange atomic_fetch_ atomic_flag \
    atomic_float atomic_init atomic_int atomic_load atomic_long atomic_store atomic_uint \
    atomic_ulong atomic_work_item_fence ctz enqueue_kernel get_default_queue \
    get_enqueued_local_size get_global_linear_id get_local_linear_id memory_order memory_scope \
    pipe read_pipe to_global to_local to_private work_group_all work_group_any work_group_barrier \
    work_group_broadcast work_group_reduce_ work_group_scan_ write_pipe";

/// Puts the likely cure in front of a failed build's message.
#[cold]
#[inline(never)]
pub(super) fn advise(options: &Options, error: Error) -> Error {
    let log = logs(&error);
    // A compiler that took the path got as far as a line of the source, and found the files.
    if let Some(path) = &options.quoted_path
        && (lacks_file(&error) || !log.split('\n').any(has_line_number))
    {
        return error.about(format_args!(
            "the build failed, perhaps as the driver cannot take a blank or an apostrophe in the \
             include path {path:?}; give its files to `header`, or use a link with a plain name"
        ));
    }
    if !options.chooses_language()
        && let Some(name) = newer_name(&log)
    {
        return error.about(format_args!(
            "`{name}` needs OpenCL C 2.0 or later; ask for it, as with `language(Version::V2_0)`, \
             or `V3_0` on a device of OpenCL 3"
        ));
    }
    error
}

/// Whether the compiler could not find a file to include.
pub(super) fn lacks_file(error: &Error) -> bool {
    let log = logs(error);
    mentions(&log, "file not found") || mentions(&log, "open source file")
}

pub(super) fn logs(error: &Error) -> String {
    let logs = error.build_logs().iter();
    logs.fold(String::new(), |all, log| all + &log.text + "\n")
}

/// Whether a line of a log points to `file:7:` or `"file", line 7`.
fn has_line_number(line: &str) -> bool {
    let is_number = |part: &str| !part.is_empty() && part.bytes().all(|c| c.is_ascii_digit());
    line.split(':').any(is_number) || mentions(line, "\", line ")
}

/// The first name that a message quotes, and that OpenCL C 1.2 lacks.
fn newer_name(log: &str) -> Option<&str> {
    for line in log.split('\n') {
        let mut rest = if mentions(line, "error") || mentions(line, "fatal") {
            line
        } else {
            ""
        };
        while let Some((_, start)) = rest.split_once('\'')
            && let Some((name, after)) = start.split_once('\'')
        {
            for known in SINCE_2_0.split(' ') {
                // Short names also begin those of users.
                if name == known || known.contains('_') && name.starts_with(known) {
                    return Some(name);
                }
            }
            rest = after;
        }
    }
    None
}
