//! Elements whose form on a device is not their own.

use dyncl::raw::CL_DEVICE_ADDRESS_BITS;
use dyncl::{Context, Place, Program, Queue, Result, Tensor, TensorElement};
use fake_driver::{Answer, Device, Script};

use crate::{on, open, refused};

fn narrow_and_wide() -> Script {
    let device =
        |name, bits: u32| Device::gpu(name).answer(CL_DEVICE_ADDRESS_BITS, Answer::value(bits));
    Script::devices([device("Narrow", 32), device("Wide", 64)])
}

#[test]
fn addresses_take_the_width_of_each_device() -> Result<()> {
    let (fake, [narrow, wide]) = open(narrow_and_wide());
    let values = [i32::MIN as isize, -1, i32::MAX as isize];
    let signed = Tensor::from_slice(&on(&narrow), &[3], &values)?;
    assert_eq!(fake.allocated_bytes(), 12);
    let widened = signed.to(&on(&wide))?;
    assert_eq!(fake.allocated_bytes(), 12 + 24);
    assert_eq!(widened.range(1..)?.to(&on(&narrow))?.to_vec()?, values[1..]);
    let mut loaded = [0; 2];
    Tensor::filled(&on(&narrow), &[3], u32::MAX as usize)?
        .range(1..)?
        .load(&mut loaded)?;
    assert_eq!(loaded, [u32::MAX as usize; 2]);

    // One context does not make two widths share a buffer.
    let both = Context::with_devices(&[narrow.device().clone(), wide.device().clone()])?;
    let [narrow, wide] = [narrow, wide].map(|queue| {
        Queue::builder(&both)
            .device(queue.device())
            .build()
            .unwrap()
    });
    let mut target = Tensor::zeros(&on(&wide), &[4])?;
    target.copy_range_from(1.., &signed.to(&on(&narrow))?)?;
    assert_eq!(target.to_vec()?, [&[0], &values[..]].concat());
    Ok(())
}

#[cfg(target_pointer_width = "64")]
#[test]
fn an_address_that_does_not_fit_is_an_error_that_changes_nothing() -> Result<()> {
    let (_fake, [narrow, wide]) = open(narrow_and_wide());
    let values = [7, 1_usize << 32];
    let large = Tensor::from_slice(&on(&wide), &[2], &values)?;
    let mut tensor = Tensor::from_slice(&on(&narrow), &[2], &[1, 2])?;
    let words = "element 1, a `usize`, does not fit a `u32`";
    refused(tensor.store(&values), words);
    refused(tensor.copy_from(&large), words);
    refused(tensor.copy_range_from(.., &large), words);
    refused(tensor.fill(values[1]), "does not fit a `u32`");
    assert_eq!(tensor.to_vec()?, [1, 2]);
    refused(
        Tensor::filled(&on(&narrow), &[1], i32::MIN as isize - 1),
        "does not fit a `i32`",
    );
    Ok(())
}

#[test]
fn a_launch_checks_the_form_that_the_device_holds() -> Result<()> {
    dyncl::kernels! {
        struct Kernels {
            fn k(indices: &Tensor<usize>, flags: &mut Tensor<bool>);
        }
    }
    let (_fake, [narrow, wide]) = open(narrow_and_wide());
    let launch = |queue: &Queue, place: &Place, flag_type: &str| {
        let source =
            format!("kernel void k(global const uint* indices, global {flag_type}* flags) {{}}");
        let mut kernels = Kernels::new(&Program::build(queue.context(), &source)?)?;
        let (indices, mut flags) = (Tensor::zeros(place, &[1])?, Tensor::zeros(place, &[1])?);
        // SAFETY: the kernel does nothing.
        unsafe { kernels.k(queue, 1, &indices, &mut flags) }
    };
    launch(&narrow, &on(&narrow), "uchar")?;
    refused(
        launch(&wide, &on(&wide), "uchar"),
        "uint*`, got `Tensor<usize>`",
    );
    refused(
        launch(&narrow, &on(&narrow), "int"),
        "int*`, got `Tensor<bool>`",
    );
    refused(launch(&narrow, &Place::Host, "uchar"), "on the host");
    let elsewhere = Queue::for_device(narrow.device())?;
    refused(launch(&narrow, &on(&elsewhere), "uchar"), "another context");
    Ok(())
}

/// An element whose conversions do all the harm that safe code can.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Unruly(u32);

impl TensorElement for Unruly {
    type Form = u32;

    fn to_form(self) -> Option<u32> {
        assert_ne!(self.0, 13);
        self.0.checked_sub(1)
    }

    fn from_form(form: u32) -> Option<Self> {
        (1..99).contains(&form).then(|| Self(form + 1))
    }

    fn as_forms(_values: &[Self]) -> Option<&[u32]> {
        Some(&[])
    }

    fn as_forms_mut(_values: &mut [Self]) -> Option<&mut [u32]> {
        Some(&mut [])
    }
}

#[test]
fn a_conversion_that_refuses_lies_or_panics_spoils_nothing() -> Result<()> {
    let (fake, [queue]) = open(Script::default());
    let values = [Unruly(2), Unruly(3)];
    let mut tensor = Tensor::from_slice(&on(&queue), &[2], &values)?;
    refused(tensor.store(&[Unruly(5), Unruly(0)]), "element 1");
    let panicking = std::panic::AssertUnwindSafe(|| tensor.store(&[Unruly(5), Unruly(13)]));
    assert!(std::panic::catch_unwind(panicking).is_err());
    let mut loaded = [Unruly(0); 2];
    tensor.load(&mut loaded)?;
    assert_eq!(loaded, values);

    tensor.store(&[Unruly(5), Unruly(200)])?;
    refused(tensor.load(&mut loaded), "element 1, a `u32`");
    assert_eq!(loaded, values);
    refused(
        Tensor::<Unruly>::zeros(&Place::Host, &[1]),
        "no value whose form is zero",
    );
    drop((tensor, queue));
    fake.assert_clean();
    Ok(())
}

#[test]
fn a_form_without_a_size_stays_on_the_host() -> Result<()> {
    #[derive(Clone, Copy)]
    struct Unit;

    impl TensorElement for Unit {
        type Form = ();

        fn to_form(self) -> Option<()> {
            Some(())
        }

        fn from_form((): ()) -> Option<Self> {
            Some(Self)
        }
    }

    let (_fake, [queue]) = open(Script::default());
    refused(
        Tensor::<Unit>::zeros(&Place::Host, &[3])?.to(&on(&queue)),
        "has no size",
    );
    Ok(())
}
