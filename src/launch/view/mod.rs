//! Views with strides. A kernel is lowered for what a launch's views have in common with a slice.

#[cfg(feature = "ndarray")]
pub(crate) mod ndarray;

use oxcl_codegen::lower::{Geometry, MAX_AXES, Parameter, Strides};

use super::argument::Argument;

/// Marks the argument that has a view's elements. The next argument is its [`Geometry`].
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "ndarray"), allow(dead_code, reason = "only ndarray makes views"))]
pub(crate) struct View {
    pub axes: u8,
    pub strides: Strides,
}

const CODE_BITS: u32 = 4;
const BACKWARD: u8 = 8;

/// The [`Strides`] of a launch's first 32 views. By default they are in standard layout.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct Layouts(u128);

impl Layouts {
    #[inline]
    pub fn of(arguments: &[Argument<'_>]) -> Self {
        let views = arguments.iter().filter_map(|argument| argument.view);
        Self(views.zip(0..u128::BITS / CODE_BITS).fold(0, |codes, (View { strides, .. }, number)| {
            let code = strides.unit.unwrap_or(MAX_AXES as u8) | if strides.forward { 0 } else { BACKWARD };
            codes | u128::from(code) << (number * CODE_BITS)
        }))
    }

    pub fn mark(self, mut parameters: Vec<Parameter>) -> Vec<Parameter> {
        let views = parameters.iter_mut().filter_map(|parameter| match parameter {
            Parameter::View { strides, .. } => Some(strides),
            _ => None,
        });
        for (strides, number) in views.zip(0..) {
            *strides = self.0.checked_shr(number * CODE_BITS).map_or(Strides::UNKNOWN, |codes| {
                let (unit, forward) = (codes as u8 & (BACKWARD - 1), codes as u8 & BACKWARD == 0);
                Strides { unit: (usize::from(unit) < MAX_AXES).then_some(unit), forward }
            });
        }
        parameters
    }
}

/// The shape of the view whose elements are this argument, if it is one.
pub(crate) fn shape(arguments: &[Argument<'_>], index: usize) -> Option<Vec<usize>> {
    let (view, geometry) = (arguments[index].view?, arguments[index + 1].host_pointer()?);
    // SAFETY: a geometry follows each view, and nothing writes it.
    Some(unsafe { geometry.cast::<Geometry>().read() }.shape[..view.axes.into()].to_vec())
}
