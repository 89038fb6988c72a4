//! What changed in the folder.

wire! {
    #[derive(Copy, Eq)]
    pub enum ChangeKind {
        Added,
        Modified,
        Deleted,
    }

    /// Why an edit could weaken the proof.
    #[derive(Copy, Eq)]
    pub enum ProofEdit {
        /// A test that existed before.
        Test,
        /// A script or configuration that the checks run.
        Check,
    }

    pub struct FileChange {
        pub path: String,
        pub kind: ChangeKind,
        pub added: u64,
        pub removed: u64,
        pub binary: bool,
        pub proof_edit: Option<ProofEdit>,
        /// This file's part of a unified diff, headers included. Empty when it was left out for size.
        pub patch: String,
    }

    /// Edits that could weaken the proof come first.
    #[derive(Default)]
    pub struct Diff {
        pub files: Vec<FileChange>,
        /// Some patches were cut or left out for size.
        pub truncated: bool,
        /// A sentence on the work that it lacks, because checkpoints were off.
        pub gap: Option<String>,
    }

    #[derive(Copy, Default)]
    pub struct ChangeCount {
        pub files: u64,
        pub added: u64,
        pub removed: u64,
    }
}

named!(ChangeKind);

impl std::fmt::Display for FileChange {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{} ({})", self.path, self.describe())
    }
}

impl FileChange {
    /// Such as "modified, +3 -1".
    pub fn describe(&self) -> String {
        let kind = self.kind;
        if self.binary {
            format!("{kind}, binary")
        } else {
            format!("{kind}, +{} -{}", self.added, self.removed)
        }
    }
}
