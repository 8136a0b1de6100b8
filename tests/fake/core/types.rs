//! What the check of typedefs and structs costs. Real drivers test what it finds.

use dyncl::{Program, Result};
use fake_driver::Script;

use crate::open;

#[test]
fn a_program_is_built_once_more_at_most() -> Result<()> {
    const NAMED: &str =
        "kernel void a(real x) {} kernel void b(global Item *x) {} kernel void c(int x) {}";
    const BUILT_IN: &str =
        "kernel void a(float x) {} kernel void b(global void *x) {} kernel void c(int x) {}";
    for (version, source, is_on, builds) in [
        ("3.0", NAMED, true, 2),
        ("3.0", BUILT_IN, true, 1),
        ("3.0", NAMED, false, 1),
        ("1.1", NAMED, true, 1),
    ] {
        let (fake, queue) = open(Script::version(version));
        let program = Program::builder(queue.context())
            .source(source)
            .check_types(is_on)
            .build()?;
        program.kernel("c")?;
        assert_eq!(fake.calls("clBuildProgram"), 1);
        let mut a = program.kernel("a")?;
        program.kernel("b")?.try_clone()?;
        // SAFETY: the fake driver runs no kernel, so it has measured nothing either.
        unsafe { queue.launch(&mut a, 1, (1.0_f32,))? };
        assert_eq!(fake.calls("clBuildProgram"), builds, "{version}: {source}");
        drop((a, program, queue));
        fake.assert_clean();
    }
    Ok(())
}
