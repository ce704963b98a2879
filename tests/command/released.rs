//! Files that a released command saved still open whole. They are never rewritten.

use serde_json::Value;

use crate::Desk;
use crate::common::assert_close;

fn numbers<'a>(values: impl IntoIterator<Item = &'a Value>) -> Vec<f64> {
    values.into_iter().map(|value| value.as_f64().unwrap_or(0.0)).collect()
}

#[test]
fn files_of_format_version_1_give_their_recorded_knots_and_predictions() {
    check_files("format-1/command", 8);
}

#[test]
fn files_of_format_version_2_give_their_recorded_knots_and_predictions() {
    check_files("format-2", 9);
}

fn check_files(folder: &str, count: usize) {
    let (desk, folder) =
        (Desk::new(), format!("{}/tests/fixtures/{folder}", env!("CARGO_MANIFEST_DIR")));
    for file in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        desk.write(file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    let recorded: Value = serde_json::from_str(&desk.read("recorded.json")).unwrap();
    assert_eq!(recorded.as_object().unwrap().len(), count);
    for (name, want) in recorded.as_object().unwrap() {
        let list = |field: &str| want[field].as_array().unwrap();
        // A file that holds only its chosen models has no knots.
        let has_path = want.get("penalty").is_some();
        for field in ["penalty", "gcv"].into_iter().filter(|_| has_path) {
            let knots = desk.json(&format!("knots {name}.json"));
            let got = numbers(knots["knots"].as_array().unwrap().iter().map(|knot| &knot[field]));
            assert_close(&got, &numbers(list(field)), 1e-12, name);
        }
        let arguments = [&want["table"]].into_iter().chain(list("position"));
        let arguments: Vec<String> = arguments.map(Value::to_string).collect();
        let found = desk.json(&format!("predict {name}.json {}", arguments.join(" ")));
        let got = numbers(found["solutions"][0]["predictions"].as_array().unwrap());
        assert_close(&got, &numbers(list("predictions")), 1e-12, name);
        desk.run(&format!(
            "plot {name}.json --output figure.svg {}",
            if has_path { "" } else { "--coefficients" }
        ));
    }
}
