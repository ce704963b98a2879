//! Out-of-fold predictions, stability selection and their figures.

use crate::Desk;

#[test]
fn predictions_keep_their_labels_and_their_places() {
    let desk = Desk::new();
    let row = |i: usize| {
        format!(
            "={i:03}a,{},{},{}\n",
            i % 7,
            if i == 2 { "NA".into() } else { (i * i % 11).to_string() },
            i % 7 * 2 + i % 3
        )
    };
    desk.write(
        "trial.csv",
        "id,dose,age,score\n".to_owned() + &(0..30).map(row).collect::<String>(),
    );
    let report = desk.json("cv trial.csv -r score --drop-missing --nested --predictions out.csv --prediction-plot out.svg -o cv.json");
    let (nested, text) = (&report["nested"], desk.read("out.csv"));
    let lines: Vec<&str> = text.lines().collect();
    assert_eq!((lines.len(), lines[0], lines[3]), (31, "id,observed,prediction", "'=002a,,"));
    assert_eq!(lines[4], format!("'=003a,6,{}", nested["predictions"][3]));
    assert!(nested["predictions"][2].is_null() && nested["labels"][3] == "=003a");
    assert!(desk.read("out.svg").contains("n = 29") && !desk.read("cv.json").contains("003a"));
    desk.refuses("cv trial.csv -r score --drop-missing --predictions trial.csv", 1, &["input"]);
    desk.refuses("cv trial.csv -r score --drop-missing --leave-one-out --repeats 2", 2, &["fixed"]);
}

#[test]
fn the_table_and_the_figures_count_the_same_variables() {
    let desk = Desk::new();
    let table = desk.run("cv diabetes.csv -r y --lambda2 0.01,1 --penalty-factors age=0 -o a.json --plot cv.svg --path-plot path.svg").0;
    let count = format!(
        "{} variables",
        desk.json("cv diabetes.csv -r y --lambda2 0.01,1 --penalty-factors age=0")["best"]["variables"]
    );
    assert!(
        table.contains(&format!("{count} (chosen)"))
            && table.contains(&format!("{count} and 1 unpenalised"))
    );
    assert!(
        ["RMSE", "R2", "optimistic", "smallest tried"].iter().all(|word| table.contains(word)),
        "{table}"
    );
    assert!(desk.read("cv.svg").contains(&count) && desk.read("path.svg").contains(&count));
    let figure = |options: &str| desk.run(&format!("plot a.json a.json -o - {options}")).0;
    assert!(
        figure("").contains("Mean squared error")
            && !figure("--path").contains("Mean squared error")
    );
}

#[test]
fn stability_lists_every_term_and_names_those_selected() {
    let desk = Desk::new();
    assert_eq!(
        desk.json("stability diabetes.csv -r y")["selected"],
        serde_json::json!(["bmi", "ltg"])
    );
    let csv = desk.run("stability diabetes.csv -r y --format csv").0;
    assert_eq!((csv.lines().count(), csv.matches(",1\n").count()), (11, 2));
    desk.refuses("stability diabetes.csv -r y --variables 4", 2, &["at most 3"]);
}
