//! Pipes between a producer and a consumer.

use dyncl::{ErrorKind, Feature, MemoryKind, Pipe, Program, Queue, Version};
use test_harness::{Outcome, cases, skip};

cases![
    a_pipe_describes_itself_or_is_unsupported @ 1.1 @ 1.2,
    a_consumer_on_another_queue_receives_each_packet_once,
];

const SOURCE: &str = "
    kernel void produce(write_only pipe int out) {
        int packet = get_global_id(0) + 1;
        write_pipe(out, &packet);
    }
    kernel void consume(read_only pipe int in, global int *received) {
        int packet;
        received[get_global_id(0)] = read_pipe(in, &packet) == 0 ? packet : -1;
    }";

fn a_pipe_describes_itself_or_is_unsupported() -> Outcome {
    let queue = Queue::auto()?;
    let made = Pipe::<[u32; 3]>::new(queue.context(), 50);
    if !queue.context().supports(Feature::Pipes) {
        assert_eq!(made.unwrap_err().kind(), ErrorKind::Unsupported);
        return Ok(());
    }
    let pipe = made?;
    assert_eq!(pipe.info().packet_size()?, 12);
    assert_eq!(pipe.info().max_packets()?, 50);
    if queue.device().version() >= Version::V3_0 {
        assert_eq!(pipe.info().properties()?, [0_isize; 0]);
    }
    assert_eq!(pipe.memory().kind()?, MemoryKind::PIPE);
    Ok(())
}

fn a_consumer_on_another_queue_receives_each_packet_once() -> Outcome {
    let queue = Queue::auto()?;
    let context = queue.context();
    if let Err(reason) = queue.device().require(Feature::Pipes) {
        return skip(reason);
    }
    let program = Program::builder(context)
        .language(Version::V2_0)
        .source(SOURCE)
        .build()?;
    let (mut produce, mut consume) = (program.kernel("produce")?, program.kernel("consume")?);
    let other = Queue::builder(context).build()?;
    let mut pipe = Pipe::<i32>::new(context, 100)?;
    let mut received = other.zeros::<i32>(102)?;
    // SAFETY: each work-item writes one packet, or reads one into its own element.
    unsafe {
        queue.launch(&mut produce, 100, (&mut pipe,))?;
        other.migrate(&mut pipe)?;
        other.launch(&mut consume, 102, (&mut pipe, &mut received))?;
    }
    let mut packets = other.download(&received)?;
    packets.sort_unstable();
    assert_eq!(packets, Vec::from_iter([-1, -1].into_iter().chain(1..=100)));

    // SAFETY: the driver tells the parameters, so neither launch reaches it.
    let refused = unsafe {
        [
            queue.launch(&mut produce, 1, (&mut Pipe::<f64>::new(context, 1)?,)),
            queue.launch(&mut produce, 1, (&mut received,)),
        ]
    };
    for result in refused {
        assert!(result.unwrap_err().to_string().contains("pipe int"));
    }
    Ok(())
}
