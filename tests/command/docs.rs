//! The commands in the manual and in `--help` run. Its Rust code runs as documentation tests.

use crate::Desk;

/// Runs the `larsen` commands in a page's `sh` blocks, in order, and returns how many there were.
fn run_page(desk: &Desk, page: &str) -> usize {
    let text = std::fs::read_to_string(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(page))
        .unwrap();
    let blocks = text.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap());
    let lines = blocks.flat_map(str::lines).map(|line| line.split(" #").next().unwrap());
    let commands = lines.filter_map(|line| {
        line.strip_prefix("larsen ").or(line.strip_prefix("cargo run --release -- "))
    });
    commands.inspect(|arguments| drop(desk.run(arguments))).count()
}

#[test]
fn the_readme_runs_from_an_empty_folder() {
    let desk = Desk(tempfile::tempdir().unwrap());
    assert!(run_page(&desk, "README.md") >= 5);
    assert!(desk.read("larsen-demo.svg").contains("bmi"));
    assert_eq!(desk.read("diabetes.csv"), include_str!("../../src/design/diabetes.csv"));
}

#[test]
fn the_manual_runs_on_the_diabetes_data() {
    for page in ["command", "tuning", "variants", "penalties", "plots", "other-packages"] {
        assert!(run_page(&Desk::new(), &format!("docs/{page}.md")) > 0, "{page}");
    }
}

#[test]
fn the_examples_in_the_help_run() {
    let desk = Desk::new();
    let row =
        |i: usize| format!("{},{},c{},{}\n", i % 7, 30 + i * i % 41, i % 12, i % 7 * 2 + i % 5);
    let trial = "dose,age,clinic,score\n".to_owned() + &(0..48).map(row).collect::<String>();
    desk.write("trial.csv", &trial);
    desk.write("new.csv", &trial);
    desk.write("genes.tsv.gz", "gene\ta\tb\tc\nBRCA1\t1\t4\t2\nTP53\t5\t3\t8\n");
    desk.write("outcome.csv", "id,survival\na,3\nb,9\nc,4\n");
    for command in ["", "fit", "cv", "stability", "knots", "coef", "predict", "plot", "demo"] {
        for file in ["path", "lasso", "net"] {
            desk.run(&format!("fit trial.csv -r score -o {file}.json"));
        }
        let help = desk.run(&format!("{command} --help")).0;
        let examples = help.split("\nExample").nth(1).unwrap().split("  larsen ").skip(1);
        assert!(examples.inspect(|example| drop(desk.run(example))).count() > 0, "{help}");
    }
}
