//! Each case holds one mistake, and its `.stderr` the message. `TRYBUILD=overwrite` records new messages.

use std::fs;

#[test]
fn mistakes_are_explained_at_the_users_tokens() {
    trybuild::TestCases::new().compile_fail("tests/cases/*.rs");
}

#[test]
fn one_mistake_gives_one_error() {
    let paths = fs::read_dir("tests/cases").unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "stderr")) {
        let errors = fs::read_to_string(&path).unwrap().lines().filter(|line| line.starts_with("error")).count();
        let expected = match path.file_stem().and_then(|stem| stem.to_str()) {
            Some("several_mistakes") => 4,
            _ => 1,
        };
        assert_eq!(errors, expected, "{}", path.display());
    }
}
