//! A table as people save it gives the clean table's result, or a message that names the cause.

use std::io::Write;

use serde_json::json;

use crate::{CLEAN, Desk};

fn with_column(name: &str, cells: [&str; 5]) -> String {
    [name]
        .into_iter()
        .chain(cells)
        .zip(CLEAN.lines())
        .map(|(cell, line)| format!("{cell},{line}\n"))
        .collect()
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn ordinary_ways_of_saving_give_the_clean_result() {
    let quoted: String =
        CLEAN.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\" , \""))).collect();
    let european = CLEAN.replace(',', ";").replace('.', ",");
    let texts = [
        format!("\u{feff}{}", CLEAN.replace('\n', "\r\n")),
        CLEAN.replace('\n', "\r"),
        CLEAN.trim_end().into(),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "|"),
        CLEAN.replace(',', ", "),
        CLEAN.replace(',', "   ").replace('\n', " \n  "),
        format!("sep=;\n{european}"),
        european.replace(';', "\t"),
        quoted.replace('.', ","),
        quoted,
        european,
        format!("Trial 7, spring\n\n{CLEAN}"),
        format!("Trial 7,,\n,,\n{CLEAN}"),
        format!("Inputs,,Outcome\n{CLEAN}"),
        format!("My study results\n{}", CLEAN.replace(',', " ")),
        format!(
            "!series_matrix_table_begin\n{}!series_matrix_table_end\n",
            CLEAN.replace(',', "\t")
        ),
        format!("# exported on Monday, at noon, by the lab\n# in mg\n{CLEAN}# the end\n"),
        format!("# {}", CLEAN.replace(',', " ")),
        format!("\n\n{},,\n", CLEAN.replace("4.5\n", "4.5\n,,\n\n")),
        CLEAN.replace('\n', ",,\n"),
        CLEAN.lines().map(|line| format!(",{line}\n")).collect(),
        CLEAN.replace("score", "SCORE"),
        with_column("remarks", [""; 5]),
        CLEAN.replace("170", "1.7E+2").replace("4,", "+4.000,").replace("165", "165\u{a0}"),
        with_column("\"\"", ["\"1\"", "\"2\"", "\"3\"", "\"4\"", "\"5\""]),
        with_column("", ["0", "1", "2", "3", "4"]),
        with_column("Unnamed: 0", ["0", "1", "2", "3", "4"]),
        with_column("", ["1", "2", "3", "4", "5"])[1..].replace(',', " "),
        with_column(
            "patient",
            ["\"Smith, A\"", "\"two\nlines\"", "5\" tall", "007", "\"say \"\"hi\"\"\""],
        ),
    ];
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(CLEAN.as_bytes()).unwrap();
    let files = texts
        .map(String::into_bytes)
        .into_iter()
        .chain([utf16(&format!("\u{feff}{}", CLEAN.replace(',', "\t"))), gzip.finish().unwrap()]);

    let desk = Desk::new();
    let clean = desk.fitted("clean.csv -r score");
    for bytes in files {
        desk.write("saved.csv", &bytes);
        assert!(
            desk.fitted("saved.csv -r score") == clean,
            "{:?}",
            String::from_utf8_lossy(&bytes)
        );
    }
    desk.write("saved.csv", CLEAN.replace("dose,größe", "1100,1102.5"));
    assert_eq!(desk.fitted("saved.csv -r score")["solutions"], clean["solutions"]);
    desk.write("saved.csv", encoding_rs::WINDOWS_1252.encode(CLEAN).0);
    desk.refuses("fit saved.csv -r score", 1, &["line 1", "--encoding"]);
    assert_eq!(desk.fitted("saved.csv -r score --encoding latin1"), clean);
    let piped = desk
        .command("fit - -r score --format csv")
        .stdin(std::fs::File::open(desk.file("clean.csv")).unwrap())
        .output();
    assert_eq!(piped.unwrap().stdout, desk.call("fit clean.csv -r score --format csv").stdout);
}

#[test]
fn chunks_are_cut_between_records_and_lines_are_counted_across_them() {
    let row =
        |i: u64, label: &str| format!("{label},{},{},{}\r\n", i * 7 % 1013, i * i % 89, i % 17);
    let table = |label: &dyn Fn(u64) -> String| {
        ["id,a,b,y\r\n".to_owned()]
            .into_iter()
            .chain((0..60_000).map(|i| row(i, &label(i))))
            .collect::<String>()
    };
    let (desk, awkward) = (
        Desk::new(),
        table(&|i| format!("\"row,\r\n\"\"{i}\"\" of a table that needs several chunks\"")),
    );
    desk.write("plain.csv", table(&|i| format!("r{i}")));
    desk.write("awkward.csv", &awkward);
    assert_eq!(desk.fitted("awkward.csv -r y"), desk.fitted("plain.csv -r y"));
    desk.write("awkward.csv", awkward + "last,1,x,3\r\n");
    desk.refuses("fit awkward.csv -r y", 1, &["line 120002", "\"b\""]);
}

#[test]
fn thousands_separators_are_read_when_certain_and_otherwise_asked_about() {
    let desk = Desk::new();
    desk.write("plain.csv", "a,y\n1234,1.5\n2500,2.5\n31000,4\n");
    let expected = desk.fitted("plain.csv -r y");
    for text in [
        "a,y\n\"1,234\",1.5\n\"2,500\",2.5\n\"31,000\",4\n",
        "a;y\n1.234;1,5\n2.500;2,5\n31.000;4\n",
        "a;y\n1 234;1,5\n2\u{202f}500;2,5\n31'000;4\n",
    ] {
        desk.write("grouped.csv", text);
        assert_eq!(desk.fitted("grouped.csv -r y"), expected);
    }
    desk.write("grouped.csv", "a\ty\n1,234\t1\n2,500\t2\n31,000\t4\n");
    desk.refuses("fit grouped.csv -r y", 1, &["line 2", "1,234", "--decimal"]);
    let slope = |mark: &str| {
        desk.fitted(&format!("grouped.csv -r y --decimal {mark}"))["solutions"][1]["coefficients"]
            [0]
        .as_f64()
        .unwrap()
    };
    assert!((slope("comma") / slope("point") - 1000.0).abs() < 1e-9);
}

#[test]
fn flaws_are_located_with_their_remedy() {
    let cases: [(String, &[&str]); 26] = [
        (CLEAN.replace("165", "NA"), &["größe", "line 3", "--drop-missing"]),
        (CLEAN.replace("165", ""), &["größe", "line 3", "--drop-missing"]),
        (CLEAN.replace("165", "-inf"), &["größe", "line 3", "-inf"]),
        (CLEAN.replace("165", "1e999"), &["größe", "line 3"]),
        (CLEAN.replace("165", "16S"), &["größe", "line 3", "16S", "--categorical"]),
        (CLEAN.replace("165", "\"16,5\""), &["line 3", "--decimal"]),
        (CLEAN.replace("165,", ""), &["line 3", "2 cells"]),
        (CLEAN.replace("165,", "1,65,"), &["line 3", "4 cells"]),
        (CLEAN.replace("165", "\"165"), &["line 3", "quote"]),
        (CLEAN.replace("score", "scores"), &["\"score\"", "did you mean \"scores\""]),
        (CLEAN.replace("größe", "dose"), &["\"dose\" is used twice"]),
        (CLEAN.lines().next().unwrap().into(), &["no row"]),
        (CLEAN.split_once('\n').unwrap().1.into(), &["add a header"]),
        (String::new(), &["no header"]),
        (
            with_column("share", ["12%", "5%", "7%", "40%", "1%"]),
            &["line 2", "12%", "plain number"],
        ),
        (with_column("who", ["a", "b", "c", "d", "Total"]), &["line 6", "summary"]),
        (with_column("who", ["a", "b", "c", "Mean", "SD"]), &["line 5", "summary"]),
        (with_column("mass", ["5.1 kg", "6 kg", "7.2kg", "8 kg", "9 kg"]), &["line 2", "unit"]),
        (
            with_column("notes", ["", "redo", "", "", ""]),
            &["4 in \"notes\"", "--ignore", "--impute"],
        ),
        ("dose,score\n1,5,2\n2,5,4\n3,5,7\n".into(), &["line 2", "3 cells"]),
        ("% weather\n\n@RELATION w\n@attribute score real\n@data\n1\n".into(), &["ARFF"]),
        (
            with_column("sex", ["male", "Male", "male", "female", "female"]),
            &["Male", "--categorical"],
        ),
        ("BZh91AY&SY".into(), &["bzip2"]),
        ("M,0.45,15\nM,0.35,7\nF,0.53,9\nF,0.33,19\n".into(), &["line 1", "--no-header"]),
        (format!("a;score\n{}1.250;3\n", "1;2\n3;5\n".repeat(600)), &["line 1202", "--decimal"]),
        ("PK\u{3}\u{4}".into(), &["workbook"]),
    ];
    let desk = Desk::new();
    for (text, words) in cases {
        desk.write("bad.csv", text);
        desk.refuses("fit bad.csv -r score", 1, words);
    }
    desk.write("bad.csv", utf16(CLEAN));
    desk.refuses("fit bad.csv -r score", 1, &["--encoding utf-16le"]);
    desk.refuses("fit absent.csv -r score", 1, &["absent.csv"]);
}

#[test]
fn missing_rows_are_dropped_on_request_and_ignored_columns_are_not_read() {
    let desk = Desk::new();
    desk.write(
        "gaps.csv",
        with_column("remark", ["", "x", "1", "x", "NA"]) + "z,9,#N/A,1\nz,1,2,\n",
    );
    assert!(
        desk.run("fit gaps.csv -r score --ignore remark --drop-missing")
            .1
            .contains("dropped 2 rows")
    );
    assert_eq!(
        desk.fitted("gaps.csv -r score --ignore REMARK --drop-missing"),
        desk.fitted("clean.csv -r score")
    );
    assert_eq!(desk.run("fit gaps.csv -r score --ignore remark --drop-missing --quiet").1, "");
}

#[test]
fn categories_become_indicators_and_are_saved_for_prediction() {
    let desk = Desk::new();
    desk.write("sites.csv", with_column("site", ["west", "east", "north", "west", "east"]));
    desk.write(
        "coded.csv",
        with_column("site=north,site=west", ["0,1", "0,0", "1,0", "0,1", "0,0"]),
    );
    let coded = desk.fitted("coded.csv -r score");
    let expected =
        desk.json("predict path.json coded.csv --fraction 1")["solutions"][0]["predictions"]
            .clone();
    assert_eq!(desk.fitted("sites.csv -r score"), coded);
    assert_eq!(desk.run("fit sites.csv -r score").1.matches("note:").count(), 1);

    desk.write(
        "new.csv",
        "who,GRÖSSE,größe,dose,site\nAnn,x,180,0.5,north\nBo,x,NA,4,west\nCy,x,170,1.5,west\n",
    );
    desk.refuses("predict path.json new.csv --fraction 1", 1, &["line 3", "--drop-missing"]);
    let found = desk.json("predict path.json new.csv --fraction 1 --drop-missing");
    assert_eq!(
        (&found["labels"], &found["solutions"][0]["predictions"]),
        (&json!(["Ann", "Bo", "Cy"]), &json!([expected[2], null, expected[0]]))
    );
    desk.write("new.csv", "größe,dose,site\n170,2,south\n");
    desk.refuses("predict path.json new.csv --fraction 1", 1, &["line 2", "south", "north"]);
    desk.refuses("predict path.json clean.csv --fraction 1", 1, &["\"site\""]);

    desk.write("numbered.csv", with_column("batch", ["10", "9", "2", "10", "2"]));
    assert_eq!(
        desk.fitted("numbered.csv -r score --categorical batch")["terms"],
        json!(["batch=9", "batch=10", "dose", "größe"])
    );
    assert_eq!(
        desk.fitted("numbered.csv -r score --label batch")["terms"],
        json!(["dose", "größe"])
    );
}

#[test]
fn a_single_column_to_predict_from_may_have_decimal_commas() {
    let desk = Desk::new();
    desk.run("fit clean.csv -r score --ignore größe -o path.json");
    let predicted = |text: &str| {
        desk.write("new.csv", text);
        desk.json("predict path.json new.csv --fraction 1")
    };
    assert_eq!(predicted("dose\n1,5\n2,25\n"), predicted("dose\n1.5\n2.25\n"));
}

#[test]
fn genes_in_rows_join_a_response_file_by_label() {
    let desk = Desk::new();
    desk.write("genes.tsv", "gene\tabout\ts1\ts2\ts3\ts4\ts5\ts6\ndose\tin mg\t1.5\t2.5\t0.5\t4\t3.25\t1\ngröße\tin cm\t170\t165\t180\t172\t158\t1\n");
    desk.write("outcome.csv", "score,sample\n5,s5\n3.25,s1\n9,s9\n1.75,s3\n4.5,s2\n7.5,s4\n");
    let arguments = "genes.tsv --transpose --response-file outcome.csv -r score --ignore about";
    desk.refuses(&format!("fit {arguments}"), 1, &["\"s6\"", "outcome.csv", "--drop-missing"]);
    assert_eq!(
        desk.fitted(&format!("{arguments} --drop-missing")),
        desk.fitted("clean.csv -r score")
    );
    desk.write("new.csv", ",007,8\ngröße,170,165\ndose,1.5,2.5\n");
    assert_eq!(
        desk.json("predict path.json new.csv --transpose --step 1")["labels"],
        json!(["007", "8"])
    );
    desk.fitted(&format!("{arguments} --drop-missing"));
    assert_eq!(desk.json("predict path.json genes.tsv --transpose --step 1")["labels"][0], "s1");
    desk.refuses("fit genes.tsv -r dose", 1, &["--transpose"]);
}

#[test]
fn a_huge_category_and_a_job_past_the_limit_are_refused_with_a_way_out() {
    let desk = Desk::new();
    desk.write(
        "ids.csv",
        ["id,y\n".to_owned()]
            .into_iter()
            .chain((0..200_000).map(|i| format!("k{},{}\n", i / 2, i % 7)))
            .collect::<String>(),
    );
    desk.refuses("fit ids.csv -r y", 1, &["is a category", "--max-variables", "--memory-limit"]);
    desk.refuses("fit ids.csv -r y --memory-limit 1M", 1, &["--memory-limit"]);
    let row = |i: usize| {
        (0..3000)
            .map(|j| if i == 0 { format!("g{j}") } else { (i * j % 101 * j % 103).to_string() })
            .collect::<Vec<_>>()
            .join(",")
            + "\n"
    };
    desk.write("wide.csv", (0..40).map(row).collect::<String>());
    desk.refuses(
        "fit wide.csv -r g1 --lambda2 1 --memory-limit 4M",
        1,
        &["--max-variables", "--memory-limit"],
    );
}

#[test]
fn files_are_never_joined_on_row_numbers_when_they_have_ids() {
    let desk = Desk::new();
    let slope = |arguments: &str| {
        let fitted = desk.fitted(&format!("{arguments} --response-file y.csv -r y"));
        fitted["solutions"][1]["coefficients"][0].as_f64().unwrap().round()
    };
    desk.write("x.csv", ",id,x\n0,101,1\n1,105,2\n2,103,3\n");
    desk.write("y.csv", ",id,y\n0,103,6\n1,105,4\n2,101,2\n");
    desk.refuses("fit x.csv --response-file y.csv -r y --ignore id", 1, &["--label"]);
    assert_eq!(slope("x.csv --label id"), 2.0);
    desk.write("x.csv", "gene,1,2,3\nx,1,2,3\n");
    desk.write("y.csv", ",id,y\n1,3,6\n2,2,4\n3,1,2\n");
    assert_eq!(slope("x.csv --transpose"), 2.0);
    desk.write("y.csv", "visit,id,y\n1,3,6\n2,2,4\n3,1,2\n");
    desk.refuses("fit x.csv --transpose --response-file y.csv -r y", 1, &["--label"]);
    assert_eq!(slope("x.csv --transpose --label id"), 2.0);
}

#[test]
fn predictions_keep_their_rows_and_repeated_labels() {
    let desk = Desk::new();
    desk.run("fit clean.csv -r score -o path.json");
    desk.write("new.csv", "dose,größe\nNA,1\n");
    assert_eq!(
        desk.json("predict path.json new.csv --step 1 --drop-missing")["solutions"][0]["predictions"],
        json!([null])
    );
    desk.write("new.csv", "id,dose,größe\nP1,1,170\n,,\n\nP1,2,160\n");
    assert!(desk.run("predict path.json new.csv --step 1").1.contains("skipped 1 row"));
    assert_eq!(
        desk.json("predict path.json new.csv --step 1 --drop-missing")["labels"],
        json!(["P1", "", "P1"])
    );
}
