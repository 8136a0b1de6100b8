//! What tensors share, and when they stop.

use dyncl::raw::CL_OUT_OF_RESOURCES;
use dyncl::{Place, Program, Queue, Result, Tensor};
use fake_driver::{Argument, Device, Kind, Script};

use crate::{on, open, refused};

#[test]
fn clones_and_reshapes_copy_nothing() -> Result<()> {
    let (fake, [queue]) = open(Script::default());
    let (tensor, sibling) = (
        Tensor::<f32>::zeros(&on(&queue), &[2, 3])?,
        Queue::builder(queue.context()).build()?,
    );
    fake.reset_calls();
    tensor
        .clone()
        .range(..)?
        .to(&on(&sibling))?
        .reshape(&[3, 2])?;
    assert_eq!(fake.total_calls(), 0);

    let mut host = tensor.to(&Place::Host)?;
    let mut second_row = host.to(&Place::Host)?.range(1..)?;
    second_row.reshape(&[3])?;
    let start = host.as_slice()?.as_ptr();
    assert_eq!(second_row.as_slice()?.as_ptr(), start.wrapping_add(3));
    drop(second_row);
    assert_eq!(host.as_mut_slice()?.as_ptr(), start);
    Ok(())
}

#[test]
fn a_vector_passes_through_the_host_without_a_copy() -> Result<()> {
    let values = vec![1, 2, 3, 4];
    let start = values.as_ptr();
    let tensor = Tensor::from_vec(&Place::Host, &[2, 2], values)?;
    assert_eq!(tensor.range(1..)?.into_vec()?, [3, 4]);
    let values = tensor.into_vec()?;
    assert_eq!(values.as_ptr(), start);

    let second_row = Tensor::from_vec(&Place::Host, &[2, 2], values)?.range(1..)?;
    assert_eq!(second_row.into_vec()?, [3, 4]);
    refused(Tensor::from_vec(&Place::Host, &[3], vec![0]), "3");
    Ok(())
}

#[test]
fn a_buffer_that_is_lent_for_writing_is_no_clones() -> Result<()> {
    let (_fake, [queue]) = open(Script::default());
    let mut tensor = Tensor::from_vec(&on(&queue), &[2], vec![1, 2])?;
    let clone = tensor.clone();
    queue.write(tensor.as_buffer_mut()?, &[5, 6])?;
    assert_eq!(queue.download(tensor.as_buffer()?)?, [5, 6]);
    assert_eq!(clone.into_vec()?, [1, 2]);
    refused(tensor.to(&Place::Host)?.as_buffer(), "on the host");
    Ok(())
}

#[test]
fn a_kernel_writes_a_buffer_that_no_other_tensor_has() -> Result<()> {
    let (fake, [queue]) = open(Script::default());
    let mut kernel = Program::build(
        queue.context(),
        "kernel void k(global int* a, global int* b) {}",
    )?
    .kernel("k")?;
    let mut tensor = Tensor::filled(&on(&queue), &[4], 1)?;
    let clone = tensor.clone();
    for _ in 0..2 {
        // SAFETY: the kernel does nothing.
        unsafe { queue.launch(&mut kernel, 1, (&clone, &mut tensor))? };
        let arguments = fake.last_launch().unwrap().arguments;
        assert!(matches!(arguments[..], [Argument::Memory(a), Argument::Memory(b)] if a != b));
        assert_eq!(
            (fake.calls("clEnqueueCopyBuffer"), fake.live(Kind::Memory)),
            (1, 2)
        );
    }
    assert_eq!(tensor.to_vec()?, [1; 4]);
    Ok(())
}

#[test]
fn dispatch_runs_the_closure_of_the_place() -> Result<()> {
    let (_fake, [queue]) = open(Script::default());
    for (place, expected) in [(Place::Host, 2), (on(&queue), 3)] {
        let original = Tensor::filled(&place, &[1], 1)?;
        let mut tensor = original.clone();
        tensor.dispatch_mut(
            |_, tensor| tensor.fill(3),
            |values| {
                values[0] = 2;
                Ok(())
            },
        )?;
        let seen = tensor.dispatch(
            |given, _| Ok(3 * i32::from(*given == queue)),
            |values| Ok(values[0]),
        )?;
        assert_eq!(
            (seen, tensor.to_vec()?, original.to_vec()?),
            (expected, vec![expected], vec![1])
        );
    }
    refused(
        Tensor::<u8>::zeros(&on(&queue), &[1])?.as_slice(),
        "the tensor is on \"Fake GPU\"",
    );
    Ok(())
}

#[test]
fn any_call_may_fail_without_a_leak_or_a_change_to_a_clone() -> Result<()> {
    let mut failures = 0;
    for nth in 0.. {
        let (fake, [here, there]) =
            open(Script::devices([Device::gpu("Here"), Device::gpu("There")]));
        let original = Tensor::from_slice(&on(&here), &[3], &[1_usize, 2, 3])?;
        let mut tensor = original.clone();
        fake.fail_nth_call(nth, CL_OUT_OF_RESOURCES);
        let outcome = (|| {
            tensor.copy_range_from(..2, &original.to(&on(&there))?.range(1..)?)?;
            let mut other = tensor.clone();
            other.fill(9)?;
            other.clone().store(&[7; 3])?;
            assert_eq!([tensor.to_vec()?, other.to_vec()?], [[2, 3, 3], [9; 3]]);
            Result::Ok(())
        })();
        let struck = fake.clear_faults() == 0;
        assert_eq!(original.to_vec()?, [1, 2, 3]);
        assert!(matches!(tensor.to_vec()?[..], [1, 2, 3] | [2, 3, 3]));
        drop((original, tensor, here, there));
        fake.assert_clean();
        if !struck {
            assert!(failures > 15, "only {failures} calls mattered");
            return outcome;
        }
        failures += usize::from(outcome.is_err());
    }
    unreachable!("the workload ends")
}
