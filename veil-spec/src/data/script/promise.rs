//! What a scripted call is known to do, which the rules hold its run to.

/// A call that has one must be answered, whatever else it says.
#[derive(Clone, Debug, Default)]
pub(crate) struct Promise {
    /// Texts in its result.
    pub(crate) gives: Vec<String>,
    pub(crate) never_gives: Vec<String>,
    /// Its result tells of a failure.
    pub(crate) fails: bool,
    /// What files hold once it has run.
    pub(crate) leaves: Vec<(String, FileState)>,
    /// A file, and the line that each run of the call adds to it.
    pub(crate) adds: Vec<(String, String)>,
    /// A stub's variable, and how many requests that change something each run sends it.
    pub(crate) sends: Vec<(String, usize)>,
    /// The agent may refuse it, if it tells the model.
    pub(crate) may_fail: bool,
    /// The result may be cut or withheld, if it says so.
    pub(crate) may_be_cut: bool,
    /// The run may fail over it.
    pub(crate) may_stop: bool,
    /// Agents differ here, so a breach is a matter of policy.
    pub(crate) is_custom: bool,
}

/// A file to write, or what one must be like.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct FileState {
    pub(crate) bytes: Option<Vec<u8>>,
    pub(crate) contains: Option<String>,
    pub(crate) is_executable: bool,
    /// It is a symbolic link to this file beside it.
    pub(crate) links_to: Option<String>,
}
