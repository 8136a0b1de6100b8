//! References. Most are resolved while lowering. One that is stored, or that depends on a branch, becomes
//! a few numbers that say where it points, among the places that it has been given.

use std::rc::Rc;

use super::number::Number;
use super::storage::{Place, Shape, Storage};
use super::value::{Slice, Value};
use super::{Flow, Lowering};

#[derive(Clone)]
pub(super) struct Pointer {
    is_mutable: bool,
    targets: Vec<Target>,
    /// The numbers, and room for a target that has no place.
    pub parts: [Rc<Storage>; 2],
}

#[derive(Clone)]
enum Target {
    /// A copy, which is as good as the original behind a shared reference.
    Held,
    Place {
        storage: Rc<Storage>,
        is_frozen: bool,
        is_slice: bool,
        is_foreign: bool,
    },
}

impl PartialEq for Target {
    fn eq(&self, other: &Self) -> bool {
        let key = |target: &Self| match target {
            Self::Held => None,
            Self::Place {
                storage,
                is_slice,
                is_foreign,
                ..
            } => Some((Rc::as_ptr(storage), *is_slice, *is_foreign)),
        };
        key(self) == key(other)
    }
}

impl Lowering {
    pub fn borrow(&mut self, value: Value, is_mutable: bool) -> Flow<Value> {
        let target = match value {
            // Rust may coerce `&&T` to `&T`, which outlives what the variable now holds.
            _ if !is_mutable && value.is_reference() => self.load(value)?,
            _ if !is_mutable || value.is_mutable() => value,
            Value::Slice(part) => Slice {
                of: self.own(part.of.clone())?,
                ..*part
            }
            .into(),
            temporary => self.own(temporary)?,
        };
        Ok(Value::Ref(target.into(), is_mutable))
    }

    /// What a reference points to, and whether it is `&mut`.
    pub fn follow(&mut self, value: &Value) -> Flow<Option<(Value, bool)>> {
        if !value.is_reference() {
            return Ok(None);
        }
        Ok(match self.load(value.clone())? {
            Value::Ref(target, is_mutable) => Some((Rc::unwrap_or_clone(target), is_mutable)),
            _ => None,
        })
    }

    pub fn peel(&mut self, value: Value) -> Flow<Value> {
        self.peel_to(value, 0)
    }

    /// Follows all but the last `depth` references, as Rust does unseen where it coerces one.
    pub fn peel_to(&mut self, value: Value, depth: usize) -> Flow<Value> {
        let mut chain = vec![value];
        while let Some((target, _)) = self.follow(&chain[chain.len() - 1])? {
            self.descend(|_| Ok(()))?;
            chain.push(target);
        }
        Ok(chain.swap_remove(chain.len().saturating_sub(depth + 1)))
    }

    pub fn store_pointer(&mut self, place: &Place, target: Value, is_mutable: bool) -> Flow<()> {
        let storage = &*place.storage;
        self.shape(storage, |_| {
            Shape::Pointer(Pointer {
                is_mutable,
                targets: Vec::new(),
                parts: [storage.child(None), storage.child(None)],
            })
        });
        let (base, part) = match target {
            Value::Slice(slice) => (slice.of.clone(), Some((slice.start, slice.len))),
            whole => (whole, None),
        };
        let base = match base {
            Value::Choice(index, choices) => {
                let mut store = |this: &mut Self, at: usize| {
                    let of = choices[at].clone();
                    let target =
                        part.map_or(of.clone(), |(start, len)| Slice { of, start, len }.into());
                    this.store_pointer(place, target, is_mutable)
                        .map(|()| Value::unit())
                };
                return self.choose(index, 0..choices.len(), &mut store).map(drop);
            }
            // Other lanes may follow a reference that is in a slot. They cannot reach this lane's private memory.
            Value::List(list)
                if storage.is_slot && !super::constant::is_constant(&list.elements) =>
            {
                return self.refuse(
                    "`Lanes` cannot keep a reference to this array; keep a copy or an index",
                );
            }
            Value::Place(own) if storage.is_slot && own.storage.is_slot && !own.is_foreign => {
                let element = self.lane.map_or(own.element, |lane| lane.index);
                Place {
                    element,
                    is_foreign: true,
                    ..*own
                }
                .into()
            }
            Value::List(list) => self.place_of(&list)?.into(),
            other => other,
        };
        let zero = Number::from(0_usize);
        let (target, at) = match &base {
            Value::Place(own) => (
                Target::Place {
                    storage: own.storage.clone(),
                    is_frozen: own.is_frozen,
                    is_slice: part.is_some(),
                    is_foreign: own.is_foreign,
                },
                [own.element, own.position],
            ),
            _ => (Target::Held, [zero; 2]),
        };
        let (index, [numbers, held]) = match &mut *storage.shape.borrow_mut() {
            Shape::Pointer(Pointer { targets, parts, .. }) => {
                let index = targets
                    .iter()
                    .position(|own| *own == target)
                    .unwrap_or_else(|| {
                        self.note_change(storage);
                        targets.push(target.clone());
                        targets.len() - 1
                    });
                (index as u32, parts.clone())
            }
            _ => return self.unexpected("a reference in place of something else"),
        };
        if target == Target::Held {
            self.store_at(&place.part(&held), base)?;
        }
        let (start, len) = part.unwrap_or((zero, zero));
        self.store_at(
            &place.part(&numbers),
            Value::tuple([index.into(), at[0], at[1], start, len].map(Value::Number)),
        )
    }

    pub fn load_pointer(&mut self, place: &Place, pointer: &Pointer) -> Flow<Value> {
        let [numbers, held] = pointer
            .parts
            .each_ref()
            .map(|own| Value::from(place.part(own)));
        let mut fields = numbers
            .record()
            .map(|(_, fields)| fields)
            .unwrap_or_default()
            .into_iter();
        let mut next = || self.number(fields.next().unwrap_or(Value::Absent));
        let (index, element, position, start, len) = (next()?, next()?, next()?, next()?, next()?);
        let choices = pointer.targets.iter().map(|target| match target {
            Target::Held => self.load(held.clone()),
            Target::Place {
                storage,
                is_frozen,
                is_slice,
                is_foreign,
            } => {
                let of = Place {
                    element,
                    position,
                    is_foreign: *is_foreign,
                    ..Place::of(storage.clone(), *is_frozen)
                }
                .into();
                Ok(if *is_slice {
                    Slice { of, start, len }.into()
                } else {
                    of
                })
            }
        });
        let mut choices = choices.collect::<Flow<Vec<_>>>()?;
        // Where Rust has coerced only some of the stored references, those have one too many.
        if choices
            .iter()
            .any(|own| !own.is_reference() && !own.is_absent())
        {
            choices = choices
                .into_iter()
                .map(|own| self.peel(own))
                .collect::<Flow<_>>()?;
        }
        let target = match choices {
            mut only if only.len() == 1 => only.swap_remove(0),
            several => Value::Choice(index, several.into()),
        };
        Ok(Value::Ref(target.into(), pointer.is_mutable))
    }
}
