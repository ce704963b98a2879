//! Files that a released command saved still open whole. They are never rewritten.

use serde_json::Value;

use crate::Desk;
use crate::common::assert_close;

fn numbers<'a>(values: impl IntoIterator<Item = &'a Value>) -> Vec<f64> {
    values.into_iter().map(|value| value.as_f64().unwrap_or(0.0)).collect()
}

#[test]
fn files_of_format_version_1_give_their_recorded_knots_and_predictions() {
    let (desk, folder) =
        (Desk::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1/command"));
    for file in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        desk.write(file.file_name().to_str().unwrap(), std::fs::read(file.path()).unwrap());
    }
    let recorded: Value = serde_json::from_str(&desk.read("recorded.json")).unwrap();
    assert_eq!(recorded.as_object().unwrap().len(), 8);
    for (name, want) in recorded.as_object().unwrap() {
        let list = |field: &str| want[field].as_array().unwrap();
        let knots = desk.json(&format!("knots {name}.json"));
        for field in ["penalty", "gcv"] {
            let got = numbers(knots["knots"].as_array().unwrap().iter().map(|knot| &knot[field]));
            assert_close(&got, &numbers(list(field)), 1e-12, name);
        }
        let arguments = [&want["table"]].into_iter().chain(list("position"));
        let arguments: Vec<String> = arguments.map(Value::to_string).collect();
        let found = desk.json(&format!("predict {name}.json {}", arguments.join(" ")));
        let got = numbers(found["solutions"][0]["predictions"].as_array().unwrap());
        assert_close(&got, &numbers(list("predictions")), 1e-12, name);
        desk.run(&format!("plot {name}.json --output figure.svg"));
    }
}
