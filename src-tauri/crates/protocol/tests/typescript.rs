//! Keeps the UI's types in step with the wire. `UPDATE_TYPESCRIPT=1` rewrites them.

use std::{any::TypeId, collections::BTreeMap, collections::HashSet, fs, path::Path};

use goal_loop_protocol::{ApiError, Numbered, Reply, Request};
use ts_rs::{Config, TS, TypeVisitor};

struct Declarations {
    config: Config,
    visited: HashSet<TypeId>,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if !self.visited.insert(TypeId::of::<T>()) {
            return;
        }
        if T::output_path().is_some() {
            let text = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
            let clash = self.by_name.insert(T::ident(&self.config), text);
            assert_eq!(clash, None, "two wire types have one name");
        }
        T::visit_dependencies(self);
        T::visit_generics(self);
    }
}

#[test]
fn the_generated_typescript_is_current() {
    let config = Config::new().with_large_int("number");
    let mut all = Declarations { config, visited: HashSet::new(), by_name: BTreeMap::new() };
    all.visit::<(Request, Reply, Numbered, ApiError)>();
    let declarations: Vec<_> = all.by_name.into_values().collect();
    let expected =
        format!("// Generated from the protocol crate. Do not edit.\n\n{}", declarations.join("\n"));

    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../ui/src/generated/protocol.ts");
    if std::env::var_os("UPDATE_TYPESCRIPT").is_some() {
        fs::write(&path, &expected).unwrap();
    }
    let current = fs::read_to_string(path).unwrap();
    assert!(current == expected, "stale: run UPDATE_TYPESCRIPT=1 cargo test -p goal-loop-protocol");
}
