//! What every call goes through: finding its instance, counting, faults and the version check.

use crate::Result;
use crate::handle::{self, Handle};
use crate::instance::{Driver, Instance, LOG_LENGTH};
use crate::script::{Effect, Misbehaviour};
use crate::table::Function;
use dyncl::raw::*;
use std::cell::Cell;

thread_local! {
    /// Takes the blame for a call whose handle leads to no instance.
    pub(crate) static LAST_USED: Cell<Option<&'static Instance>> = const { Cell::new(None) };
}

/// The instance of the shared library, or else the one that this thread used last.
pub(crate) fn default_instance() -> Option<&'static Instance> {
    #[cfg(target_os = "linux")]
    if let Some(instance) = crate::library::instance() {
        return Some(instance);
    }
    LAST_USED.get()
}

/// Runs `body` on the instance that `subject`, the call's first handle, belongs to.
pub(crate) fn call<T>(
    function: Function,
    subject: Handle,
    body: impl FnOnce(&mut Driver) -> Result<T>,
) -> Result<T> {
    let instance = handle::owner(subject)
        .or_else(default_instance)
        .ok_or(CL_INVALID_VALUE)?;
    LAST_USED.set(Some(instance));
    let mut driver = instance.lock();
    driver.function = Some(function);
    driver.counts[function as usize] += 1;
    let result = match driver.admit(function, subject) {
        Ok(None) => body(&mut driver),
        Ok(Some(code)) if function.frees() => body(&mut driver).and(Err(code)),
        Ok(Some(code)) | Err(code) => Err(code),
    };
    if driver.log.len() == LOG_LENGTH {
        driver.log.pop_front();
    }
    driver.log.push_back((
        function,
        result.as_ref().err().copied().unwrap_or(CL_SUCCESS),
    ));
    result
}

impl Driver {
    /// Gives the code with which the script wants this call to fail, if any.
    fn admit(&mut self, function: Function, subject: Handle) -> Result<Option<cl_int>> {
        if self.torn_down {
            Misbehaviour::Segfault.perform();
        }
        let place = self.objects.get(&subject).map(|object| object.place);
        if let Some(place) = place
            && !self.platforms[place.platform].implements[function as usize]
        {
            let version = self.platform_script(place).version.clone();
            let what = format!("called through a NULL slot of the platform `{version}`");
            return self.violation(CL_INVALID_OPERATION, what);
        }
        if self.script.faults.is_empty() {
            return Ok(None);
        }

        let script = &mut self.script;
        let device = place.and_then(|at| script.platforms[at.platform].devices.get(at.device?));
        let mut effect = None;
        script.faults.retain_mut(|fault| {
            let matches = fault
                .function
                .as_ref()
                .is_none_or(|name| name == function.name())
                && (fault.device.is_none() || fault.device.as_ref() == device.map(|d| &d.name));
            let strikes = matches && fault.after == 0;
            if strikes {
                effect.get_or_insert(fault.effect);
            } else if matches {
                fault.after -= 1;
            }
            !strikes || fault.repeats
        });
        match effect {
            Some(Effect::Fail(code)) => return Ok(Some(code)),
            Some(Effect::FailCommand(_) | Effect::Garble | Effect::GarbleWithoutEvent) => {
                self.command_fault = effect;
            }
            Some(Effect::Complain) => {
                let callbacks = self.error_callbacks(c"a scripted complaint");
                self.due.extend(callbacks);
            }
            Some(Effect::Misbehave(how)) => self.unlocked(|| how.perform()),
            None => {}
        }
        Ok(None)
    }
}
