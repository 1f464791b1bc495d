//! A [`Failure`] as an `anyhow` or a boxed error, and back.
//!
//! `Failure` cannot itself be a [`std::error::Error`], since every such error converts into it.

use std::any::Any;
use std::error::Error;
use std::fmt;

use super::failure::{Failure, Outcome, with_causes};

/// Turns an `anyhow::Error` or a boxed error into a [`Failure`], which `?` alone cannot do.
///
/// ```
/// use veil_spec::prelude::*;
///
/// fn order_total() -> anyhow::Result<u32> {
///     Ok("12".parse()?)
/// }
///
/// fn in_a_spec() -> Outcome<u32> {
///     order_total().or_error()
/// }
/// ```
pub trait OrError<T> {
    /// The result is [an error](Failure::error), unless it began as a `Failure`, which keeps its kind.
    fn or_error(self) -> Outcome<T>;
}

impl<T, E: fmt::Display + 'static> OrError<T> for Result<T, E> {
    fn or_error(self) -> Outcome<T> {
        // These types share no trait that leads to an error's causes.
        self.map_err(|error| {
            let any: &dyn Any = &error;
            if let Some(failure) = any.downcast_ref::<Failure>() {
                failure.clone()
            } else if let Some(error) = any.downcast_ref::<anyhow::Error>() {
                recover(error.as_ref())
            } else if let Some(error) = any.downcast_ref::<Box<dyn Error>>() {
                recover(error.as_ref())
            } else if let Some(error) = any.downcast_ref::<Box<dyn Error + Send + Sync>>() {
                recover(error.as_ref())
            } else {
                Failure::error(format!("{error:#}"))
            }
        })
    }
}

fn recover(error: &(dyn Error + 'static)) -> Failure {
    let mut context = Vec::new();
    for cause in std::iter::successors(Some(error), |&cause| cause.source()) {
        match cause.downcast_ref::<Carried>() {
            Some(Carried(failure)) => return failure.clone().with("context", context.join(": ")),
            None => context.push(cause.to_string()),
        }
    }
    Failure::error(with_causes(error))
}

struct Carried(Failure);

impl Error for Carried {}

impl fmt::Display for Carried {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

/// A test that returns a boxed error prints it in this form.
impl fmt::Debug for Carried {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl From<Failure> for anyhow::Error {
    fn from(failure: Failure) -> Self {
        Self::new(Carried(failure))
    }
}

impl From<Failure> for Box<dyn Error> {
    fn from(failure: Failure) -> Self {
        Box::new(Carried(failure))
    }
}

impl From<Failure> for Box<dyn Error + Send + Sync> {
    fn from(failure: Failure) -> Self {
        Box::new(Carried(failure))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_comes_back_whole_from_each_kind_of_error() {
        for failure in [Failure::failed("a").with("received", "b"), Failure::error("c"), Failure::skipped("d")] {
            let wanted = Err::<(), _>(failure.clone());
            assert_eq!(wanted.clone().or_error(), wanted);
            assert_eq!(wanted.clone().map_err(anyhow::Error::from).or_error(), wanted);
            assert_eq!(wanted.clone().map_err(Box::<dyn Error>::from).or_error(), wanted);
            assert_eq!(wanted.clone().map_err(Box::<dyn Error + Send + Sync>::from).or_error(), wanted);
        }
    }

    #[test]
    fn context_and_causes_are_kept() {
        let wrapped = anyhow::Error::from(Failure::failed("no refund")).context("order A1");
        let failure = Err::<(), _>(wrapped).or_error().unwrap_err();
        assert!(failure.is_failed() && !failure.is_error() && !failure.is_skipped());
        assert_eq!(failure.message(), "no refund");
        assert_eq!(failure.details().collect::<Vec<_>>(), [("context", "order A1")]);

        let foreign = Err::<(), _>(anyhow::anyhow!("no table").context("read the orders")).or_error();
        assert_eq!(foreign, Err(Failure::error("read the orders: no table")));
    }
}
