//! Images and samplers on scripted drivers: refusals, old versions and faults.
#![cfg(feature = "safe")]

mod faults;
mod refusals;

use dyncl::pixel::Rgba;
use dyncl::{ImageInfo, ImageMap, ImageMapMut, ImageRegion, ImageRegionMut, Queue, Sampler};
use fake_driver::{Fake, Script};

type Quad = Rgba<u8>;

fn open(script: Script) -> (Fake, Queue) {
    let fake = Fake::new(script);
    let library = fake_driver::library!(&fake).unwrap();
    let queue = Queue::for_device(&library.platforms().unwrap()[0].devices().unwrap()[0]).unwrap();
    (fake, queue)
}

const _: () = {
    const fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<dyncl::Image3d<Quad, dyncl::access::ReadOnly>>();
    crosses_threads::<(ImageRegion<'_, Quad>, ImageRegionMut<'_, Quad>)>();
    crosses_threads::<(ImageMap<'_, f32>, ImageMapMut<'_, f32>)>();
    crosses_threads::<(ImageInfo<'_>, Sampler)>();
};
