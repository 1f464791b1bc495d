//! Counting tokens and money against limits.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::failure::{Failure, Outcome};
use crate::base::shared::Shared;
use crate::data::model::Usage;

/// What was used. `None` is unknown, which is never the same as zero.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Spend {
    pub(crate) tokens: Option<u64>,
    pub(crate) cost: Option<f64>,
    /// The part of the cost that is a gateway's fee, and not the model's price.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(crate) fee: f64,
}

fn is_zero(amount: &f64) -> bool {
    *amount == 0.0
}

impl Default for Spend {
    fn default() -> Self {
        Self { tokens: Some(0), cost: Some(0.0), fee: 0.0 }
    }
}

impl Spend {
    pub(crate) fn new(usage: Option<Usage>, cost: Option<f64>) -> Self {
        Self { tokens: usage.map(Usage::total), cost, fee: 0.0 }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            tokens: self.tokens.zip(other.tokens).map(|(a, b)| a.saturating_add(b)),
            cost: self.cost.zip(other.cost).map(|(a, b)| a + b),
            fee: self.fee + other.fee,
        }
    }
}

impl fmt::Display for Spend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tokens = self.tokens.map_or_else(|| "tokens unknown".to_owned(), |tokens| format!("{tokens} tokens"));
        write!(f, "{tokens}, {}", self.cost.map_or_else(|| "cost unknown".to_owned(), dollars))?;
        if self.fee > 0.0 { write!(f, " (with a gateway's fee of {})", dollars(self.fee)) } else { Ok(()) }
    }
}

/// An amount with enough digits that a small one does not read as nothing.
pub(crate) fn dollars(amount: f64) -> String {
    let digits = if amount > 0.0 { (1.0 - amount.log10().floor()).clamp(4.0, 10.0) as usize } else { 2 };
    format!("${amount:.digits$}")
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Budget {
    pub(crate) tokens: Option<u64>,
    pub(crate) cost: Option<f64>,
}

impl Budget {
    /// Each limit of this one, else that of the other.
    pub(crate) fn or(self, other: Self) -> Self {
        Self { tokens: self.tokens.or(other.tokens), cost: self.cost.or(other.cost) }
    }
}

/// Where spending stands against a budget.
#[derive(Debug, PartialEq)]
pub(crate) enum Balance {
    Within,
    /// Used up exactly: nothing is wrong, and nothing more may start.
    Reached(String),
    Exceeded(String),
    /// Something was used whose amount is unknown.
    Unenforceable(String),
}

/// A running total. What is added to it is added to its parent too.
#[derive(Clone, Debug, Default)]
pub(crate) struct Meter {
    budget: Budget,
    spent: Shared<Spend>,
    parent: Option<Box<Meter>>,
}

impl Meter {
    pub(crate) fn new(budget: Budget) -> Self {
        Self { budget, ..Self::default() }
    }

    pub(crate) fn child(&self, budget: Budget) -> Self {
        Self { parent: Some(Box::new(self.clone())), ..Self::new(budget) }
    }

    pub(crate) fn add(&self, spend: Spend) {
        for meter in std::iter::successors(Some(self), |meter| meter.parent.as_deref()) {
            let mut spent = meter.spent.lock();
            *spent = spent.plus(spend);
        }
    }

    pub(crate) fn spent(&self) -> Spend {
        *self.spent.lock()
    }

    pub(crate) fn balance(&self) -> Balance {
        let spent = self.spent();
        let tokens = |count: f64| format!("{count} tokens");
        let limits: [(_, _, &dyn Fn(f64) -> String); 2] = [
            (self.budget.cost, spent.cost, &dollars),
            (self.budget.tokens.map(|limit| limit as f64), spent.tokens.map(|used| used as f64), &tokens),
        ];
        let mut balance = Balance::Within;
        for (limit, used, show) in limits {
            let Some(limit) = limit else { continue };
            let Some(used) = used else {
                return Balance::Unenforceable(format!(
                    "the budget of {} cannot be enforced, as a reply did not say what it used",
                    show(limit)
                ));
            };
            let says = || format!("{} used, against a budget of {}", show(used), show(limit));
            if used > limit {
                return Balance::Exceeded(says());
            } else if used == limit {
                balance = Balance::Reached(says());
            }
        }
        balance
    }

    /// Why nothing more may be spent, if that is so.
    pub(crate) fn exhausted(&self) -> Option<String> {
        match self.balance() {
            Balance::Within => None,
            Balance::Reached(why) | Balance::Exceeded(why) | Balance::Unenforceable(why) => Some(why),
        }
    }

    /// On the run's meter: fails unless a running spec may ask a model again.
    pub(crate) fn admit(&self) -> Outcome {
        self.exhausted().map_or(Ok(()), |why| Err(Failure::error(format!("the run's budget stopped this spec: {why}"))))
    }

    /// Fails once this budget is passed.
    pub(crate) fn verify(&self) -> Outcome {
        match self.balance() {
            Balance::Within | Balance::Reached(_) => Ok(()),
            Balance::Exceeded(why) => Err(Failure::failed(format!("the spec is over its budget: {why}"))),
            Balance::Unenforceable(why) => Err(Failure::error(why)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_cost_stays_unknown_and_stops_a_budget() {
        let run = Meter::new(Budget { cost: Some(1.0), tokens: None });
        let spec = run.child(Budget::default());
        spec.add(Spend::new(Some(Usage::new(3, 4)), Some(0.5)));
        assert_eq!(run.balance(), Balance::Within);
        spec.add(Spend::new(Some(Usage::new(1, 1)), None));
        assert!(matches!(run.balance(), Balance::Unenforceable(_)));
        assert_eq!(spec.spent().to_string(), "9 tokens, cost unknown");
    }

    #[test]
    fn a_small_cost_is_not_shown_as_zero() {
        assert_eq!([dollars(0.000_002_3), dollars(1.5), dollars(0.0)], ["$0.0000023", "$1.5000", "$0.00"]);
    }
}
