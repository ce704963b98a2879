//! From a training table to predictions: unused columns have no say, and new data is read by the schema.

use serde_json::{Value, json};

use crate::Desk;

const ROOFS: &str = "area,roof,price\n50,tile,100\n60,slate,121\n70,tile,140\n80,slate,158\n90,tile,181\n100,slate,203\n";

impl Desk {
    fn fitted_text(&self, text: impl AsRef<[u8]>, arguments: &str) -> Value {
        self.write("train.txt", text);
        self.fitted(&format!("train.txt {arguments}"))
    }

    fn predicted(&self, text: &str, arguments: &str) -> Value {
        self.write("new.txt", text);
        self.json(&format!("predict path.json new.txt {arguments}"))["solutions"][0]["predictions"]
            .clone()
    }
}

#[test]
fn an_unused_column_has_no_say() {
    let desk = Desk::new();
    let clean = desk.fitted_text("x\ty\n1.25\t2\n2.25\t4\n3.5\t7\n", "-r y");
    let tagged = b"x\ty\ttag\n1.250\t2\t1,2\n2.250\t4\t3,4\n3.500\t7\tcaf\xe9\n";
    assert_eq!(desk.fitted_text(tagged, "-r y --ignore tag"), clean);
    assert_eq!(
        desk.predicted("x\ttag\n1.250\t1,2\n", "--step 1"),
        desk.predicted("x\n1.25\n", "--step 1")
    );
    let across = "id\ta\tb\tc\ntag\t1,2\t3,4\t5,6\nx\t1.250\t2.250\t3.500\ny\t2\t4\t7\n";
    assert_eq!(desk.fitted_text(across, "-r y --transpose --ignore tag"), clean);
    desk.write("train.txt", tagged);
    desk.refuses("fit train.txt -r y --categorical tag", 1, &["line 4", "--encoding"]);
}

#[test]
fn unused_rows_have_no_say_though_they_fill_the_head_of_a_transposed_file() {
    let desk = Desk::new();
    desk.fitted_text("x\ty\n1.25\t2\n2.25\t4\n3.5\t7\n", "-r y");
    let want = desk.predicted("x\n1.25\n2.5\n", "--step 1");
    let file = |unused: &str, used: &str| {
        let rows: String = (0..3000).map(|row| format!("g{row}\t{unused}\t{unused}\n")).collect();
        format!("id\ta\tb\n{rows}x\t{used}\n")
    };
    for (unused, used) in [("1,2", "1.250\t2.500"), ("1.2", "1,250\t2,5"), ("1,234", "1.25\t2.5")] {
        assert_eq!(desk.predicted(&file(unused, used), "--step 1 --transpose"), want);
    }
    desk.write("new.txt", file("1.2", "1,250\t2,500"));
    desk.refuses("predict path.json new.txt --step 1 --transpose", 1, &["line 3002", "--decimal"]);
}

#[test]
fn labels_levels_and_ids_stay_as_typed() {
    let desk = Desk::new();
    let table = "x,id,v,y\n1,007,1.1,2\n2,1.10,1.10,4\n3,9007199254740993,1.1,7\n5,9007199254740992,1.10,8\n";
    let terms = &desk.fitted_text(table, "-r y --label id --categorical v")["terms"];
    assert_eq!(terms, &json!(["x", "v=1.10"]));
    let labels = &desk.json("predict path.json train.txt --step 1")["labels"];
    assert_eq!(labels, &json!(["007", "1.10", "9007199254740993", "9007199254740992"]));
    let labels = &desk.json("predict path.json train.txt --step 1 --ignore-rows 1.10")["labels"];
    assert_eq!(labels, &json!(["007", "9007199254740993", "9007199254740992"]));
    assert_eq!(desk.json("cv train.txt -r y --fold-column id")["folds"], 4);
    let across = "id,a,b,c,d\nv,1.1,1.10,1.1,1.10\nsex,f,f,m,m\ny,2,4,7,8\n";
    let terms = &desk.fitted_text(across, "-r y --transpose --reference v=1.10")["terms"];
    assert_eq!(terms, &json!(["v=1.1", "sex=m"]));
    desk.refuses("fit train.txt -r y --transpose --reference sex=x", 1, &["\"x\"", "\"f\""]);
}

#[test]
fn a_prediction_needs_only_the_columns_in_use_and_knows_the_trained_levels() {
    let desk = Desk::new();
    desk.fitted_text(ROOFS.replace("tile", "none"), "-r price");
    let expected = desk.predicted("area,roof\n55,none\n65,none\n", "--step 1");
    assert_eq!(desk.predicted("area\n55\n65\n", "--step 1"), expected);
    assert_eq!(desk.predicted("area,roof\n55,\n65,thatch\n", "--step 1"), expected);
    assert!(desk.predicted("area,roof\n55,none\n", "--fraction 1")[0].is_number());

    desk.fitted_text("gene1,gene2,y\n1,0,1\n2,1,4\n3,0,3\n4,2,9\n", "-r y");
    desk.write("new.txt", "gene1\n1\n");
    let message = desk.call("predict path.json new.txt --fraction 1").stderr;
    let message = String::from_utf8(message).unwrap();
    assert!(message.contains("\"gene2\"") && !message.contains("did you mean"), "{message}");
}

#[test]
fn an_exported_model_predicts_scores_and_lists_as_its_path_does() {
    let desk = Desk::new();
    desk.run("demo --data d.csv");
    desk.run("fit d.csv -r y --lambda2 0.1 -o path.json");
    desk.refuses("export path.json -o model.json", 2, &["--fraction"]);
    desk.run("export path.json --variables 3 -o model.json");
    for command in ["predict {} d.csv", "score {} d.csv", "coef {} --long"] {
        let [own, whole] = ["model.json", "path.json --variables 3"]
            .map(|file| desk.json(&command.replace("{}", file)));
        assert_eq!(own, whole);
    }
    let long = desk.run("coef model.json --long --format csv").0;
    let terms: Vec<_> = long.lines().map(|line| line.split(',').nth(4).unwrap()).collect();
    assert_eq!(terms, ["term", "(intercept)", "bmi", "ltg", "map"]);
    desk.refuses("coef model.json --fraction 0.5", 2, &["not the path"]);

    let knot = &desk.json("knots path.json")["knots"][3];
    let score = &desk.json("score path.json d.csv --step 3")["solutions"][0];
    let number = |value: &Value| value.as_f64().unwrap();
    assert!((number(&score["r2"]) - number(&knot["r2"])).abs() < 1e-12);
    assert!((442.0 * number(&score["rmse"]).powi(2) / number(&knot["rss"]) - 1.0).abs() < 1e-12);
}

#[test]
fn gaps_and_new_levels_are_imputed_but_never_the_response() {
    let desk = Desk::new();
    let gaps = "area,pool,price\n50,NA,100\nNA,NA,151\n70,Gd,190\n80,NA,158\n90,Ex,260\n100,NA,203\n60,Gd,170\n";
    desk.fitted_text(gaps.replace("NA,NA", "75,NA").replace("NA", "zz"), "-r price");
    let filled = desk.predicted("area,pool\n75,Gd\n75,zz\n", "--fraction 1");
    desk.fitted_text(gaps, "-r price --impute");
    let imputed = desk.predicted("area,pool\n,Gd\n?,NA\n75,Fa\n", "--fraction 1");
    assert_eq!((&imputed[0], &imputed[1]), (&filled[0], &filled[1]));
    assert!((imputed[2].as_f64().unwrap() - 176.0).abs() < 1e-10, "every term is at its mean");

    let notes = desk.run("fit train.txt -r price --drop-missing").1;
    assert!(notes.contains("dropped 4 rows") && notes.contains("4 in \"pool\", 1 in \"area\""));
    desk.refuses("fit train.txt -r area --impute", 1, &["line 3", "--drop-missing"]);
}

#[test]
fn options_pick_the_header_the_rows_and_ranges_of_columns() {
    let (desk, rows) =
        (Desk::new(), "M,0.45,0.36,15\nM,0.35,0.26,7\nF,0.53,0.42,9\nF,0.33,0.25,19\n");
    let named = desk.fitted_text(format!("V1,V2,V3,V4\n{rows}"), "-r V4");
    assert_eq!(desk.fitted_text(rows, "-r V4 --no-header"), named);
    let noted = format!("V1,V2,V3,V4\nunits,mm,mm,years\n{rows}Source: a survey\nTotal,1,1,50\n");
    desk.write("train.txt", noted);
    let skip = ["--ignore-rows", "units, Total", "--ignore-rows", "Source: a survey"];
    assert!(
        desk.command("fit train.txt -r V4 --lambda2 0.1 -o path.json")
            .args(skip)
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(desk.json("coef path.json"), named);
    desk.write("train.txt", rows);
    desk.refuses("fit train.txt -r V4 --no-header --ignore-rows X", 1, &["\"X\"", "--ignore-rows"]);
    assert_eq!(
        desk.fitted("train.txt -r V3 --no-header --ignore V2..v4")["terms"],
        json!(["V1=M"])
    );
    desk.refuses("fit train.txt -r V4 --no-header --lambda2 -1e-3", 2, &["-0.001"]);
    let spaced = desk.command("coef path.json").args(["--fraction", "0.2, 0.5"]).output();
    assert_eq!(spaced.unwrap().stdout, desk.call("coef path.json --fraction 0.2,0.5").stdout);
}

#[test]
fn names_with_a_repeat_and_annotations_do_not_become_predictors() {
    let desk = Desk::new();
    let towns = "Ash Birch Cedar Elm Fir Hazel Larch Maple Oak Ash".split(' ').zip(0..);
    let rows: String = towns.map(|(town, i)| format!("{town},{},{}\n", i * i, i % 3)).collect();
    desk.write("towns.csv", format!("town,x,y\n{rows}"));
    desk.refuses("fit towns.csv -r y", 1, &["\"town\"", "--label"]);

    let genes =
        "id\tsymbol\tS1\tS2\tS3\ndose\tna\t1\t5\t9\nage\tna\t30\t41\t70\ng0\tA\t8.35\t8.82\t8.33\n";
    let terms =
        &desk.fitted_text(format!("#1.3\n1\t3\t1\t2\n{genes}"), "-r age --transpose")["terms"];
    assert_eq!(terms, &json!(["g0"]));
    let terms = &desk.fitted_text(format!("#1.2\n3\t3\n{genes}"), "-r age --transpose")["terms"];
    assert_eq!(terms, &json!(["dose", "g0"]));
}

#[test]
fn a_level_spelt_otherwise_is_not_imputed() {
    let desk = Desk::new();
    let table = |[a, b]: [&str; 2]| format!("k,y\n{a},1\n{b},4\n{a},2\n{b},6\n");
    for (levels, new, meant) in
        [(["Male", "Female"], "MALE", "\"Male\"?"), (["1.0", "2.0"], "2", "\"2.0\"?")]
    {
        desk.fitted_text(table(levels), "-r y --categorical k --impute");
        desk.write("new.txt", format!("k\n{new}\n"));
        desk.refuses("predict path.json new.txt --step 1", 1, &["line 2", meant]);
    }
    desk.fitted_text(table(["AA", "Aa"]), "-r y --impute");
    assert_eq!(desk.predicted("k\naa\n", "--step 1"), json!([3.25]));
}

#[test]
fn the_other_choice_of_a_wide_file_can_be_read() {
    let desk = Desk::new();
    desk.write_problem(
        "wide.csv",
        &crate::common::Problem::draw(crate::common::Design::Chain, 30, 60, 1),
    );
    desk.run("cv wide.csv -r y --output least.json");
    desk.run("cv wide.csv -r y --one-se --output simplest.json");
    assert_eq!(desk.json("coef least.json --one-se"), desk.json("coef simplest.json"));
    assert_ne!(desk.json("coef least.json"), desk.json("coef simplest.json"));
    desk.run("export least.json --one-se --output model.json");
    desk.refuses("coef model.json --one-se", 2, &["`larsen cv`"]);
}
