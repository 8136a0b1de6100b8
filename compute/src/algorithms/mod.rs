//! The algorithms that call no function of the user's. Each has a form for the host and one for a device.

mod device;
mod key;

use std::any::TypeId;

use dyncl::{Place, ProgramCache};

use self::device::Attempt;
pub(crate) use self::key::Bits;
pub use self::key::{Key, Position};
use crate::auto::{Choice, Cut, Job, Step, Surroundings, Units};
use crate::data::{Column, Data, Output, not_on_host};
use crate::error::{Result, error};
use crate::host::{self, MANY_ITEMS};
use crate::run::{Runner, Side};
use crate::trusted::algorithms::Sorting;
use crate::value::Value;

/// The host's threads take this many elements at once.
const UNITS: Units = Units {
    cut: MANY_ITEMS as u64 / 16,
    thread: MANY_ITEMS as u64 / 4,
};

/// The direction of a sort. Equal keys keep their order in both directions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The least key is first.
    Ascending,
    /// The greatest key is first.
    Descending,
}

/// Sorts slices, tensors and buffers, on a device or on the host's cores, with the same results.
///
/// Every module's `Kernels` has these methods too. Scans, filters and reductions by key take a function of
/// yours, so they are [written in such a module](crate#algorithms).
///
/// ```
/// use dyncl_compute::{Algorithms, Order};
///
/// let (mut ages, mut names) = ([31_u8, 18, 31, 4], ['a', 'b', 'c', 'd']);
/// Algorithms::auto().sort_by_key(&mut ages, &mut names, Order::Descending)?;
/// assert_eq!((ages, names), ([31, 31, 18, 4], ['a', 'c', 'b', 'd']));
/// # Ok::<(), dyncl_compute::Error>(())
/// ```
///
/// # Errors
///
/// `InvalidInput` if lengths differ, or if device memory is passed to algorithms that run on the
/// host. `OutOfMemory` if there is too little memory. After either error, the arguments are
/// unchanged.
#[derive(Clone, Debug)]
pub struct Algorithms(#[doc(hidden)] pub Runner);

/// Where one attempt at a call runs.
enum At<'a> {
    Device(Attempt<'a>),
    Host,
    Sample(Sample<'a>),
}

/// On the host, for a copy of the first so many elements.
struct Sample<'a> {
    len: usize,
    /// The whole call copies nothing, so the clock starts again after each copy.
    restart: &'a mut dyn FnMut(),
}

impl Sample<'_> {
    fn of<T: Clone>(&mut self, all: &[T]) -> Vec<T> {
        let copy = all[..self.len].to_vec();
        (self.restart)();
        copy
    }
}

impl Algorithms {
    /// Algorithms that run at `place`. Each is built when it is first used.
    pub fn new(place: &Place) -> Result<Self> {
        Runner::new(&[], place).map(Self)
    }

    /// Algorithms for slices. Each call runs on a GPU or on the host, whichever is [the faster
    /// side](crate#the-faster-side).
    pub fn auto() -> Self {
        Self(Runner::auto(&[], Surroundings::REAL))
    }

    /// Keeps the programs that are built from now on in `cache`.
    #[must_use]
    pub fn with_cache(self, cache: &ProgramCache) -> Self {
        Self(self.0.with_cache(cache))
    }

    /// Sorts `keys`. Its scratch memory is as large as the keys, and on a device up to a quarter
    /// larger.
    ///
    /// ```
    /// use dyncl_compute::{Algorithms, Order};
    ///
    /// let mut keys = vec![2.5, -1.0, f32::INFINITY, 0.0];
    /// Algorithms::auto().sort(&mut keys, Order::Ascending)?;
    /// assert_eq!(keys, [-1.0, 0.0, 2.5, f32::INFINITY]);
    /// # Ok::<(), dyncl_compute::Error>(())
    /// ```
    pub fn sort<K: Key>(
        &self,
        mut keys: &mut (impl Output<K> + Column<K> + ?Sized),
        order: Order,
    ) -> Result<()> {
        let len = keys.element_count();
        let on_host =
            |keys: &mut [K]| host::sort(self.0.spare(), keys, &mut vec![(); keys.len()], order);
        self.run::<K, _>(
            "sort",
            len,
            2 * size_of::<K>(),
            keys.is_on_host(),
            |at| match at {
                At::Device(at) => device::sort(at, sorting::<K>(at.len, order), &mut keys, None),
                At::Host => on_host(keys.on_host_mut()?),
                At::Sample(mut sample) => on_host(&mut sample.of(keys.on_host()?)),
            },
        )
    }

    /// Sorts `keys`, and moves each of `values` with its key. Equal keys keep their order.
    ///
    /// Its scratch memory is as large as the keys and the values together. On a device, it is up to
    /// a quarter larger.
    pub fn sort_by_key<K: Key, V: Value + Clone + Send + Sync>(
        &self,
        mut keys: &mut (impl Output<K> + Column<K> + ?Sized),
        mut values: &mut (impl Output<V> + Column<V> + ?Sized),
        order: Order,
    ) -> Result<()> {
        let (len, spare) = (one_for_each(&keys, ("values", &values))?, self.0.spare());
        let is_on_host = keys.is_on_host() && values.is_on_host();
        self.run::<(K, V), _>(
            "sort_by_key",
            len,
            2 * (size_of::<K>() + size_of::<V>()),
            is_on_host,
            |at| match at {
                At::Device(at) => device::sort(
                    at,
                    sorting::<K>(at.len, order),
                    &mut keys,
                    Some((&mut values, V::ty().as_words())),
                ),
                At::Host => host::sort(spare, keys.on_host_mut()?, values.on_host_mut()?, order),
                At::Sample(mut sample) => host::sort(
                    spare,
                    &mut sample.of(keys.on_host()?),
                    &mut sample.of(values.on_host()?),
                    order,
                ),
            },
        )
    }

    /// Fills `indices` with the indices of `keys` in sorted order, and leaves the keys unchanged.
    ///
    /// Its scratch memory is up to a quarter larger than the keys and the indices together. It takes
    /// longer than [`sort_by_key`](Self::sort_by_key), as it reads the keys out of order.
    ///
    /// ```
    /// use dyncl_compute::{Algorithms, Order};
    ///
    /// let mut ranking = [0_u32; 3];
    /// Algorithms::auto().sorted_indices(&[7, 9, 8], &mut ranking, Order::Descending)?;
    /// assert_eq!(ranking, [1, 2, 0]);
    /// # Ok::<(), dyncl_compute::Error>(())
    /// ```
    pub fn sorted_indices<K: Key, P: Position>(
        &self,
        keys: &(impl Column<K> + ?Sized),
        mut indices: &mut (impl Output<P> + Column<P> + ?Sized),
        order: Order,
    ) -> Result<()> {
        let (len, spare) = (one_for_each(&keys, ("indices", &indices))?, self.0.spare());
        let last = len.saturating_sub(1) as u64;
        if P::from_bits(last).bits() != last {
            return Err(error!(
                InvalidInput,
                "the elements of `indices` are too narrow for the index {last}"
            ));
        }
        let on_host =
            |keys: &[K], indices: &mut [P]| host::sort_indices(spare, keys, indices, order);
        let is_on_host = keys.is_on_host() && indices.is_on_host();
        self.run::<(K, P), _>(
            "sorted_indices",
            len,
            size_of::<K>() + size_of::<P>(),
            is_on_host,
            |at| match at {
                At::Device(at) => device::sorted_indices(
                    at,
                    sorting::<K>(at.len, order),
                    &keys,
                    (&mut indices, P::ty().as_words()),
                ),
                At::Host => on_host(keys.on_host()?, indices.on_host_mut()?),
                At::Sample(Sample { len, .. }) => {
                    on_host(&keys.on_host()?[..len], &mut vec![P::from_bits(0); len])
                }
            },
        )
    }

    /// Copies one of each run of equal `keys` to the start of `kept`, and returns how many it
    /// copied. If the keys are sorted, those are the distinct keys. Its scratch memory is about one
    /// bit for each key.
    ///
    /// If `kept` is too short, the error is [`ListFull`](crate::ErrorKind::ListFull).
    ///
    /// ```
    /// let mut kept = [0; 5];
    /// let len = dyncl_compute::Algorithms::auto().unique(&[1, 1, 4, 9, 9], &mut kept)?;
    /// assert_eq!(kept[..len], [1, 4, 9]);
    /// # Ok::<(), dyncl_compute::Error>(())
    /// ```
    pub fn unique<K: Key>(
        &self,
        keys: &(impl Column<K> + ?Sized),
        mut kept: &mut (impl Output<K> + Column<K> + ?Sized),
    ) -> Result<usize> {
        let is_on_host = keys.is_on_host() && kept.is_on_host();
        self.run::<K, _>(
            "unique",
            keys.element_count(),
            size_of::<K>(),
            is_on_host,
            |at| match at {
                At::Device(at) => device::unique(at, &keys, &mut kept, K::ty().as_words()),
                At::Host => host::unique(self.0.spare(), keys.on_host()?, kept.on_host_mut()?),
                At::Sample(Sample { len, .. }) => host::unique(
                    self.0.spare(),
                    &keys.on_host()?[..len],
                    &mut vec![K::zeroed(); len],
                ),
            },
        )
    }

    /// Frees the scratch memory and the copies of slices that are kept for later calls.
    pub fn trim(&self) {
        self.0.trim();
    }

    /// Reports where the last call of each kernel and size ran, and why. The list is empty unless
    /// this value came from `auto`.
    pub fn choices(&self) -> Vec<Choice> {
        match self.0.side() {
            Side::Faster(auto) => auto.choices(),
            _ => Vec::new(),
        }
    }

    /// Runs a call of `len` elements, for each of which so many bytes would go to a device and back. `T` has its types.
    fn run<T: 'static, R: Default>(
        &self,
        name: &'static str,
        len: usize,
        bytes: usize,
        is_on_host: bool,
        mut attempt: impl FnMut(At<'_>) -> Result<R>,
    ) -> Result<R> {
        self.0.settle_batch()?;
        let result = match self.0.side() {
            Side::Host | Side::Faster(_) if !is_on_host => {
                Err(not_on_host().__about(format_args!("an argument")))
            }
            _ if len == 0 => Ok(R::default()),
            Side::Host => attempt(At::Host),
            Side::Device(on) => attempt(At::Device(Attempt {
                runner: &self.0,
                on,
                len,
                is_sample: false,
            })),
            Side::Faster(auto) => {
                let (id, items) = (TypeId::of::<T>(), len as u64);
                let job = Job {
                    id,
                    name,
                    items,
                    bytes: items * bytes as u64,
                    shared_bytes: 0,
                    cut: Cut::Nowhere,
                };
                let mut steps = auto.steps(job, UNITS, self.0.cache());
                loop {
                    let step = steps.next(items, || len < MANY_ITEMS);
                    let (Step::Host { len, is_sample } | Step::Device { len, is_sample, .. }) =
                        step;
                    let device = match &step {
                        Step::Device { runner, .. } => runner.device().map(|on| (runner, on)),
                        Step::Host { .. } => None,
                    };
                    let restart = &mut || steps.restart();
                    let outcome = attempt(match device {
                        Some((runner, on)) => At::Device(Attempt {
                            runner,
                            on,
                            len: len as usize,
                            is_sample,
                        }),
                        None if is_sample => At::Sample(Sample {
                            len: len as usize,
                            restart,
                        }),
                        None => At::Host,
                    });
                    match outcome {
                        Ok(_) if is_sample => steps.done(len, false),
                        Err(error) if device.is_some() => {
                            if let Err(error) = steps.failed(error) {
                                break Err(error);
                            }
                        }
                        outcome => break outcome.inspect(|_| steps.done(items, true)),
                    }
                }
            }
        };
        result.map_err(|error| error.__about(format_args!("`{name}`")))
    }
}

fn sorting<K: Key>(len: usize, order: Order) -> Sorting {
    Sorting {
        len,
        key_bytes: size_of::<K>(),
        kind: K::KIND,
        is_descending: order == Order::Descending,
    }
}

fn one_for_each(keys: &dyn Data, (name, other): (&str, &dyn Data)) -> Result<usize> {
    match (keys.element_count(), other.element_count()) {
        (len, own) if len == own => Ok(len),
        (len, own) => Err(error!(
            InvalidInput,
            "`{name}` has {own} elements, but `keys` has {len}"
        )),
    }
}
