//! The life of pinned memory.

use dyncl::raw::CL_OUT_OF_RESOURCES;
use dyncl::{ErrorKind, Pod, Zeroable};
use fake_driver::{Execution, Kind, Script};

use crate::open;

#[test]
fn it_is_zeroed_and_aligned_beyond_the_drivers_promise() -> dyncl::Result<()> {
    #[derive(Clone, Copy, Pod, Zeroable)]
    #[repr(C, align(8192))]
    struct Page([u8; 8192]);

    let (_fake, queue) = open(Script::default());
    for len in 0..6 {
        let pages = queue.pinned::<Page>(len)?;
        assert!(pages.as_ptr().is_aligned() && pages.len() == len);
        assert!(pages.iter().all(|page| page.0 == [0; 8192]));
    }
    let too_many = queue.pinned::<u64>(usize::MAX / 4).unwrap_err();
    assert_eq!(too_many.kind(), ErrorKind::InvalidInput);
    Ok(())
}

#[test]
fn an_abandoned_transfer_keeps_it_but_not_the_queue() -> dyncl::Result<()> {
    let (fake, queue) = open(Script::default());
    let (buffer, host) = (queue.upload(&[1_u8; 64])?, queue.pinned(64)?);
    fake.change(|script| script.execution = Execution::OnRelease);
    drop(queue.enqueue().read(&buffer, host)?);
    assert_eq!(fake.live(Kind::Memory), 2);

    fake.change(|script| script.execution = Execution::Immediate);
    drop((buffer, queue));
    fake.assert_clean();
    Ok(())
}

#[test]
fn each_call_that_makes_it_can_fail_without_a_leak() {
    let mut refusals = 0;
    for call in 0.. {
        let (fake, queue) = open(Script::default());
        fake.fail_nth_call(call, CL_OUT_OF_RESOURCES);
        refusals += usize::from(queue.pinned::<u8>(64).is_err());
        let struck = fake.clear_faults() == 0;
        drop(queue);
        assert_eq!(fake.live_objects(), [].into(), "call {call}");
        if !struck {
            break;
        }
    }
    assert!(refusals >= 4, "{refusals}");
}
