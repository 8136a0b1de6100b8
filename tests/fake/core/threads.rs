//! What may cross threads.

use dyncl::*;

/// These fail to compile, not to run.
const _: () = {
    const fn shared<T: Send + Sync>() {}
    shared::<(
        Error,
        ErrorWith<Vec<u8>>,
        Library,
        Platform,
        Device,
        Selector,
    )>();
    shared::<(
        Context,
        Queue,
        QueueBuilder,
        Enqueue<'_>,
        Event,
        EventFuture,
        UserEvent,
        Profile,
    )>();
    shared::<(
        Memory,
        Buffer<f32>,
        BufferSlice<'_, f32>,
        BufferSliceMut<'_, f32>,
    )>();
    shared::<(
        Map<'_, f32>,
        MapMut<'_, f32>,
        Pending<Vec<f32>>,
        PendingFuture<Vec<f32>>,
    )>();
    shared::<(
        Program,
        ProgramBuilder,
        CompiledProgram,
        Kernel,
        Local<f32>,
        NdRange<3>,
    )>();
    shared::<(BufferPool, Pinned<f32>, Staging, SvmBox<f32>)>();
    #[cfg(feature = "cache")]
    shared::<ProgramCache>();
    #[cfg(feature = "trace")]
    shared::<Trace>();
};

#[test]
fn a_map_guard_can_be_dropped_by_another_thread() {
    let (fake, queue) = crate::open(fake_driver::Script::default());
    let mut buffer = queue.zeros::<u8>(2).unwrap();
    let mut guard = queue.map_mut(&mut buffer).unwrap();
    std::thread::scope(|scope| drop(scope.spawn(move || guard.fill(9))));
    assert_eq!(queue.download(&buffer).unwrap(), [9, 9]);
    drop((buffer, queue));
    fake.assert_clean();
}
