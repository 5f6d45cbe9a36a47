//! Makes sure that a marked macro answered a request for its expansion. An unmarked one that takes any tokens would
//! expand to something else.

/// What a request ends in.
pub struct Expanded<T>(pub T);

/// Only [`Expanded`].
#[diagnostic::on_unimplemented(message = "mark this macro `#[device]`, to use it on a device", label = "not marked")]
pub trait Answer {
    /// The body, closure or launch.
    type Value;

    /// Takes it out.
    fn value(self) -> Self::Value;
}

#[diagnostic::do_not_recommend]
impl<T> Answer for Expanded<T> {
    type Value = T;

    #[inline]
    fn value(self) -> T {
        self.0
    }
}

/// What was asked for. rustc would report an unmet bound a second time for a result of the type `A::Value`.
#[inline]
pub fn expanded<A: Answer<Value = T>, T>(answer: A) -> T {
    answer.value()
}
