//! Making images on first use, and hiding their geometry.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use dyncl::geometry::{Geometry, Line, LineArray, LineBuffer, Plane, PlaneArray, Volume};
use dyncl::pixel::Format;
use dyncl::{
    Enqueue, Event, Image, Image1dBuffer, Image2d, ImageRegion, ImageRegionMut, Queue, Result,
};

use super::Memory;
use super::element::with_type;
use super::picture::{Backing, Kind, Picture, Region, with_format};
use super::view::Sharing;
use crate::command::{Outcome, optional};
use crate::host::{Name, bytes, elements};

/// Each value is a [`Handle`] of the picture's format.
pub(super) type Images = BTreeMap<Picture, Arc<dyn Any + Send + Sync>>;
pub(super) type SharedImages = Mutex<Images>;

/// An image of any geometry.
pub trait AnyImage<F>: Any + Send + Sync {
    fn part(&self, region: Region) -> Result<ImageRegion<'_, F>>;
    fn part_mut(&mut self, region: Region) -> Result<ImageRegionMut<'_, F>>;
    fn copy_within(&mut self, queue: &Queue, from: Region, to: [usize; 3]) -> Result<()>;
    fn enqueue_copy_within(
        &mut self,
        enqueue: Enqueue<'_>,
        from: Region,
        to: [usize; 3],
    ) -> Result<Event>;
    fn migrate(&mut self, queue: &Queue, to_host: bool) -> Result<()>;
    fn duplicate(&self, queue: &Queue) -> Result<Box<dyn AnyImage<F>>>;
}

impl<F: Format, G: Geometry> AnyImage<F> for Image<F, G> {
    fn part(&self, region: Region) -> Result<ImageRegion<'_, F>> {
        self.region(coords::<G>(region.origin), coords::<G>(region.extent))
    }

    fn part_mut(&mut self, region: Region) -> Result<ImageRegionMut<'_, F>> {
        self.region_mut(coords::<G>(region.origin), coords::<G>(region.extent))
    }

    fn copy_within(&mut self, queue: &Queue, from: Region, to: [usize; 3]) -> Result<()> {
        let [from, to, extent] = [from.origin, to, from.extent].map(coords::<G>);
        queue.copy_image_within(self, from, to, extent)
    }

    fn enqueue_copy_within(
        &mut self,
        enqueue: Enqueue<'_>,
        from: Region,
        to: [usize; 3],
    ) -> Result<Event> {
        let [from, to, extent] = [from.origin, to, from.extent].map(coords::<G>);
        enqueue.copy_image_within(self, from, to, extent)
    }

    fn migrate(&mut self, queue: &Queue, to_host: bool) -> Result<()> {
        if to_host {
            queue.migrate_to_host(self)
        } else {
            queue.migrate(self)
        }
    }

    fn duplicate(&self, queue: &Queue) -> Result<Box<dyn AnyImage<F>>> {
        Ok(Box::new(self.try_clone(queue)?))
    }
}

fn coords<G: Geometry>(axes: [usize; 3]) -> G::Coords {
    let mut coords = G::Coords::default();
    let len = coords.as_ref().len();
    coords.as_mut().copy_from_slice(&axes[..len]);
    coords
}

/// What a new image holds.
pub enum Contents<'a, P> {
    Pixels(&'a [P]),
    Filled(P),
}

/// Makes an image with storage of its own.
pub fn create<F: Format>(
    queue: &Queue,
    picture: Picture,
    contents: Contents<'_, F::Pixel>,
) -> Outcome<Box<dyn AnyImage<F>>> {
    with_type!(picture.kind, G, {
        let size = coords::<G>(picture.size);
        Ok(Box::new(optional(match contents {
            Contents::Pixels(pixels) => Image::<F, G>::from_slice(queue, size, pixels),
            Contents::Filled(pixel) => Image::<F, G>::filled(queue, size, pixel),
        })?))
    }, {
        Kind::Image1d => Line,
        Kind::Image1dArray => LineArray,
        Kind::Image1dBuffer => LineBuffer,
        Kind::Image2d => Plane,
        Kind::Image2dArray => PlaneArray,
        Kind::Image3d => Volume,
    })
}

/// The lock is never waited for: threads share only images that none of them writes.
pub struct Handle<F>(RwLock<Box<dyn AnyImage<F>>>);

impl<F: Format> Handle<F> {
    pub fn get(&self) -> impl Deref<Target = Box<dyn AnyImage<F>>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get_mut(&self) -> impl DerefMut<Target = Box<dyn AnyImage<F>>> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Memory<'_> {
    pub fn image<F: Format>(&mut self, queue: &Queue, picture: Picture) -> Outcome<Arc<Handle<F>>> {
        if !self.images.contains_key(&picture) {
            let handle = self.make_image::<F>(queue, picture)?;
            self.images.insert(picture, handle);
        }
        Ok(self.images[&picture]
            .clone()
            .downcast()
            .expect("`F` is the picture's format"))
    }

    /// Drops an image over a buffer, which is made again when next used.
    pub fn drop_image(&mut self, picture: Picture) {
        self.images.remove(&picture);
    }

    pub(super) fn drop_images_in(&mut self, name: Name) {
        self.images.retain(|picture, _| picture.name() != name);
    }

    pub(super) fn finish_images(&mut self, queue: &Queue) -> Outcome {
        for picture in self.images.keys().copied().collect::<Vec<_>>() {
            let whole = picture.whole();
            with_format!(picture.format, |F| {
                let found =
                    queue.download_image(self.image::<F>(queue, picture)?.get().part(whole)?)?;
                self.expected.check(&whole, bytes(&found))?;
            });
        }
        Ok(())
    }

    fn make_image<F: Format>(
        &mut self,
        queue: &Queue,
        picture: Picture,
    ) -> Outcome<Arc<dyn Any + Send + Sync>> {
        let handle = |image: Box<dyn AnyImage<F>>| Arc::new(Handle(RwLock::new(image)));
        let (name, sharing) = match picture.backing {
            Backing::Own(name, sharing) => (name, sharing),
            Backing::Buffer(view, pitch) => {
                let (buffer, [width, height, _]) = (&mut *self.buffer(queue, view)?, picture.size);
                return Ok(handle(if picture.kind == Kind::Image2d {
                    Box::new(optional(Image2d::<F>::from_buffer(
                        buffer,
                        [width, height],
                        pitch,
                    ))?)
                } else {
                    Box::new(optional(Image1dBuffer::<F>::from_buffer(buffer))?)
                }));
            }
        };
        let owner = if sharing == Sharing::Private {
            self.thread
        } else {
            0
        };
        let contents = name
            .first_contents(owner)
            .bytes(picture.whole().len() * picture.format.size());
        let pixels = elements(&contents);
        self.expected.set(name, contents);
        let make = || create(queue, picture, Contents::Pixels(&pixels)).map(handle);
        if sharing == Sharing::Private {
            return Ok(make()?);
        }
        let mut shared = self
            .shared
            .images
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(made) = shared.get(&picture) {
            return Ok(made.clone());
        }
        Ok(shared.entry(picture).or_insert(make()?).clone())
    }
}
