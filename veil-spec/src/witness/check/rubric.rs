//! What a judge is asked to score.

/// Named dimensions that a judge scores from 1 to 5, each with a minimum.
///
/// ```
/// use veil_spec::prelude::*;
///
/// let review = rubric()
///     .dimension("accuracy", "Every finding is a real problem in the code", 4)
///     .dimension("clarity", "A newcomer could act on each finding", 3)
///     .ground_truth("The only bug is the SQL injection on line 12.");
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "a rubric scores nothing until it is given to a step's `rubric`"]
pub struct Rubric {
    pub(crate) dimensions: Vec<Dimension>,
    pub(crate) ground_truth: Option<String>,
    /// The author's own words to the judge.
    pub(crate) guidance: Option<String>,
    /// The judge must also give a verdict on the whole.
    pub(crate) overall: bool,
    /// Takes the place of the configured judge's model name.
    pub(crate) model: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Dimension {
    pub(crate) name: String,
    pub(crate) description: String,
    pub(crate) minimum: u8,
}

/// An empty [`Rubric`].
pub fn rubric() -> Rubric {
    Rubric::default()
}

impl Rubric {
    /// Adds a dimension, and the lowest score that passes.
    pub fn dimension(mut self, name: impl Into<String>, description: impl Into<String>, minimum: u8) -> Self {
        self.dimensions.push(Dimension { name: name.into(), description: description.into(), minimum });
        self
    }

    /// What is really so, for the judge to compare the evidence with.
    pub fn ground_truth(mut self, truth: impl Into<String>) -> Self {
        self.ground_truth = Some(truth.into());
        self
    }

    /// Why this rubric proves nothing, if that is so.
    pub(crate) fn flaw(&self) -> Option<String> {
        for (index, Dimension { name, minimum, .. }) in self.dimensions.iter().enumerate() {
            if !(1..=5).contains(minimum) {
                return Some(format!("the minimum for `{name}` is {minimum}, and scores run from 1 to 5"));
            }
            if name.trim().is_empty()
                || self.dimensions[..index].iter().any(|earlier| earlier.name.eq_ignore_ascii_case(name))
            {
                return Some(format!("each dimension needs a name of its own, and `{name}` is not one"));
            }
        }
        let can_fail = self.overall || self.dimensions.iter().any(|dimension| dimension.minimum > 1);
        (!can_fail).then(|| "no dimension has a minimum above 1, so every score would pass".to_owned())
    }
}
