//! The queues that the threads of a round share.

use std::sync::OnceLock;

use dyncl::{Context, Queue, QueueLevel, Staging};

use crate::command::{Outcome, optional};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum QueueKind {
    First,
    Second,
    OutOfOrder,
    Traced,
    /// With the lowest priority and throttle.
    Background,
    /// Stages every transfer, in small chunks on two threads.
    Staged,
    /// Belongs to one thread, which drops it now and then. Its waits sleep.
    Private,
}

impl QueueKind {
    pub fn build(self, context: &Context) -> Outcome<Queue> {
        let builder = Queue::builder(context);
        Ok(match self {
            Self::First | Self::Second => builder.build()?,
            Self::Private => builder.sleep_while_waiting(true).build()?,
            Self::OutOfOrder => optional(builder.out_of_order(true).build())?,
            Self::Background => builder
                .priority(QueueLevel::Low)
                .throttle(QueueLevel::Low)
                .build()?,
            Self::Traced => builder.trace(64).build()?,
            Self::Staged => {
                // Few elements divide the chunk, so that some straddle two.
                let staging = Staging::new().threshold(1).threads(2).chunk_size(1000);
                builder.staging(staging).build()?
            }
        })
    }
}

/// Each is made on first use.
#[derive(Default)]
pub struct SharedQueues([OnceLock<Outcome<Queue>>; QueueKind::Private as usize]);

impl SharedQueues {
    pub fn get(&self, kind: QueueKind, context: &Context) -> Outcome<Queue> {
        self.0[kind as usize]
            .get_or_init(|| kind.build(context))
            .clone()
    }
}
