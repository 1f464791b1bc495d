//! The vocabulary that the native format's keys are described in, for the loader and the schema alike.

/// The keys of one kind of map.
pub(in crate::author::case) struct Table {
    pub(super) name: &'static str,
    /// Several kinds of map may share a group of keys.
    pub(super) groups: &'static [&'static [Key]],
    pub(super) required: &'static [&'static str],
}

/// A key's name, its value, and what it means.
pub(super) struct Key(pub(super) &'static str, pub(super) Shape, pub(super) &'static str);

pub(super) enum Shape {
    Text,
    Flag,
    Whole,
    Number,
    Anything,
    Choice(&'static [&'static str]),
    Record(&'static Table),
    /// One value, or a list of them.
    Many(&'static Shape),
    /// A map whose keys are the user's.
    Named(&'static Shape),
    Either(&'static Shape, &'static Shape),
}

impl Table {
    pub(in crate::author::case) fn names(&self) -> impl Iterator<Item = &'static str> + Clone + use<> {
        self.keys().map(|key| key.0)
    }

    pub(super) fn keys(&self) -> impl Iterator<Item = &'static Key> + Clone + use<> {
        self.groups.iter().copied().flatten()
    }
}
