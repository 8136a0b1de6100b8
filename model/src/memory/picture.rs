//! Choosing images and regions of them.

use std::fmt;

use fastrand::Rng;

use super::Limits;
use super::view::{Sharing, Use, View};
use crate::draw::{Draw, Ingredient};
use crate::host::{Located, Name, Rows};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Image1d,
    Image1dArray,
    Image1dBuffer,
    Image2d,
    Image2dArray,
    Image3d,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum PixelFormat {
    RUint8,
    RUnorm16,
    RFloat,
    RgbaUnorm8,
    RgbaInt16,
    RgbaUint32,
}

/// Evaluates `$body` with `$F` as the type of a [`PixelFormat`].
macro_rules! with_format {
    ($format:expr, |$F:ident| $body:expr) => {{
        use dyncl::pixel::{R, Rgba, Unorm8, Unorm16};
        use $crate::memory::picture::PixelFormat;
        $crate::memory::element::with_type!($format, $F, $body, {
            PixelFormat::RUint8 => R<u8>,
            PixelFormat::RUnorm16 => R<Unorm16>,
            PixelFormat::RFloat => R<f32>,
            PixelFormat::RgbaUnorm8 => Rgba<Unorm8>,
            PixelFormat::RgbaInt16 => Rgba<i16>,
            PixelFormat::RgbaUint32 => Rgba<u32>,
        })
    }};
}
pub(crate) use with_format;

/// The host's type for a pixel.
pub type Pixel<F> = <F as dyncl::pixel::Format>::Pixel;

impl PixelFormat {
    pub fn size(self) -> usize {
        with_format!(self, |F| size_of::<Pixel<F>>())
    }
}

/// Where an image's pixels are.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Backing {
    Own(Name, Sharing),
    /// In a buffer, with a row pitch in pixels.
    Buffer(View, usize),
}

/// The description of an image. Axes that it lacks have the size 1.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Picture {
    pub kind: Kind,
    pub format: PixelFormat,
    pub size: [usize; 3],
    pub backing: Backing,
}

impl Picture {
    /// The allocation that holds the pixels.
    pub fn name(self) -> Name {
        match self.backing {
            Backing::Own(name, _) => name,
            Backing::Buffer(view, _) => view.of.name,
        }
    }

    pub fn sharing(self) -> Sharing {
        match self.backing {
            Backing::Own(_, sharing) => sharing,
            Backing::Buffer(view, _) => view.of.sharing,
        }
    }

    pub fn is_over_buffer(self) -> bool {
        matches!(self.backing, Backing::Buffer(..))
    }

    pub fn whole(self) -> Region {
        Region {
            picture: self,
            origin: [0; 3],
            extent: self.size,
        }
    }
}

impl fmt::Debug for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shape = format!("{:?}<{:?}> {:?}", self.kind, self.format, self.size);
        match self.backing {
            Backing::Own(name, _) => write!(f, "{name:?}({shape})"),
            Backing::Buffer(view, pitch) => write!(f, "({shape} over {view:?}, pitch {pitch})"),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Region {
    pub picture: Picture,
    pub origin: [usize; 3],
    pub extent: [usize; 3],
}

impl Region {
    pub fn len(self) -> usize {
        self.extent.iter().product()
    }
}

impl Located for Region {
    fn locate(&self) -> (Name, Rows) {
        let Picture {
            format,
            size,
            backing,
            ..
        } = self.picture;
        let (offset, pitch) = match backing {
            Backing::Own(..) => (0, size[0]),
            Backing::Buffer(view, pitch) => (view.offset(), pitch),
        };
        let ([x, y, z], [width, height, depth]) = (self.origin, self.extent);
        let row_pitch = pitch * format.size();
        let slice_pitch = row_pitch * size[1];
        let start = offset + x * format.size() + y * row_pitch + z * slice_pitch;
        let extent = [width * format.size(), height, depth];
        (
            self.picture.name(),
            Rows {
                start,
                extent,
                row_pitch,
                slice_pitch,
            },
        )
    }
}

impl fmt::Debug for Region {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{:?}[{:?} at {:?}]",
            self.picture, self.extent, self.origin
        )
    }
}

pub(super) fn lay_out(rng: &mut Rng, limits: Limits, views: &[View]) -> Vec<Picture> {
    use Kind::*;
    use PixelFormat::*;

    // Only images of one format can be copied to each other, so a round has few formats.
    let mut formats = [RUint8, RUnorm16, RFloat, RgbaUnorm8, RgbaInt16, RgbaUint32];
    rng.shuffle(&mut formats);
    let mut pictures = Vec::new();
    for &format in &formats[..2] {
        let kinds = [
            (Image1d, 1),
            (Image1dArray, 2),
            (Image1dBuffer, 1),
            (Image2d, 2),
        ];
        let kinds = kinds
            .into_iter()
            .chain([(Image2d, 2), (Image2dArray, 3), (Image3d, 3)]);
        for (kind, axes) in kinds {
            let size = size(rng, kind, axes, format);
            let (name, sharing) = match rng.u8(..8) {
                0 => ("constant-image", Sharing::Constant),
                _ => ("image", Sharing::Private),
            };
            let backing = Backing::Own(Name(name, pictures.len()), sharing);
            pictures.push(Picture {
                kind,
                format,
                size,
                backing,
            });
        }
        for &view in views {
            if view.size.is_multiple_of(format.size()) && rng.u8(..3) == 0 {
                pictures.extend(over(rng, limits, view, format));
            }
        }
    }
    pictures
}

fn size(rng: &mut Rng, kind: Kind, axes: usize, format: PixelFormat) -> [usize; 3] {
    let width = [1, 2, 3, 4, 5, 8, 16, 17, 64][rng.usize(..9)];
    let mut side = |axis: usize, most: usize| {
        let choices = [1, 2, 3, 4, 7, width, width * format.size()];
        if axis < axes {
            choices[rng.usize(..choices.len())].min(most)
        } else {
            1
        }
    };
    let (height, depth) = (side(1, 16), side(2, 4));
    // OpenCL 1.1 has no 3D image of one slice.
    [
        width,
        height,
        if kind == Kind::Image3d {
            depth.max(2)
        } else {
            depth
        },
    ]
}

fn over(rng: &mut Rng, limits: Limits, view: View, format: PixelFormat) -> Option<Picture> {
    let room = view.size / format.size();
    if rng.bool() {
        let backing = Backing::Buffer(view, room);
        return Some(Picture {
            kind: Kind::Image1dBuffer,
            format,
            size: [room, 1, 1],
            backing,
        });
    }
    let pitch = [3_usize, 4, 16, 24][rng.usize(..4)].next_multiple_of(limits.pitch_alignment);
    let alignment = limits.image_alignment * format.size();
    let is_aligned = view.offset().is_multiple_of(alignment)
        && (view.of.sharing != Sharing::Divided || view.of.size.is_multiple_of(alignment));
    (is_aligned && pitch <= room).then(|| {
        let width = if rng.bool() {
            pitch
        } else {
            rng.usize(1..=pitch)
        };
        let size = [width, rng.usize(1..=(room / pitch).min(16)), 1];
        Picture {
            kind: Kind::Image2d,
            format,
            size,
            backing: Backing::Buffer(view, pitch),
        }
    })
}

impl Draw<'_> {
    pub fn picture(&mut self, purpose: Use, fits: impl Fn(&Picture) -> bool) -> Option<Picture> {
        let over_buffer = std::mem::take(&mut self.next_image_is_over_buffer)
            || self.has(Ingredient::ImagesOverBuffers) && self.one_in(3);
        self.pick_where(&self.layout.pictures, |picture| {
            picture.is_over_buffer() == over_buffer
                && picture.sharing().allows(purpose)
                && fits(picture)
        })
    }

    /// An extent of at most `room`.
    pub fn extent(&mut self, room: [usize; 3]) -> [usize; 3] {
        if self.one_in(6) {
            room
        } else {
            room.map(|side| self.number(1..=side))
        }
    }

    pub fn region(&mut self, purpose: Use) -> Option<Region> {
        let picture = self.picture(purpose, |_| true)?;
        let extent = self.extent(picture.size);
        Some(self.region_of(picture, extent))
    }

    pub fn region_of(&mut self, picture: Picture, extent: [usize; 3]) -> Region {
        let origin = [0, 1, 2].map(|axis| self.range(extent[axis], picture.size[axis]).start);
        Region {
            picture,
            origin,
            extent,
        }
    }
}
